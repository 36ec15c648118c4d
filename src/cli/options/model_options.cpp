#include "cli/options/model_options.h"

#include <algorithm>
#include <cmath>

#include "analysis/gpu/peaks.h"
#include "core/limits/cluster.h"
#include "formats/text/line_reader.h"
#include "formats/training/lines/line_fields.h"
#include "formats/training/transformer.h"
#include "os/files/files.h"
#include "os/files/limited_file.h"

namespace fw {
namespace {

struct AmountOption {
  const char* name;
  std::optional<double> ModelSpec::* field;
  double least, scale = 1;
};

constexpr AmountOption kAmounts[] = {{"--params", &ModelSpec::parameters, 1},
                                     {"--layers", &ModelSpec::layers, 0},
                                     {"--heads", &ModelSpec::heads, 0},
                                     {"--head-size", &ModelSpec::head_size, 0},
                                     {"--seq-len", &ModelSpec::seq_len, 0},
                                     {"--devices", &ModelSpec::devices, 1},
                                     {"--pipeline-stages", &ModelSpec::pipeline_stages, 1},
                                     {"--peak-tflops", &ModelSpec::peak_flops, 0.001, 1e12}};

Result<ModelSpec> read_config(std::string path) {
  if (file_status(path).value_or(FileStatus{}).is_directory) path += "/config.json";
  const auto bytes = read_file(path, limit::kSettingsFile);
  if (!bytes) return misuse("--model: {}", bytes.error().message);
  const auto text = decode_text(*bytes, limit::kSettingsFile);
  auto model = text ? read_model_config(*text) : text.error();
  return model ? std::move(model) : misuse("--model: {}: {}", printable(path), model.error().message);
}

// "400G" or "400 Gb/s" are bits, as networks are sold, and "50GB/s" bytes.
Result<double> parse_link_rate(std::string_view text) {
  std::string_view unit = trim(text);
  const auto value = take_number(unit);
  unit = trim(unit);
  const bool is_bytes = is_one_of(unit, {"GB", "GB/s"});
  if (!(value > 0.0 && value < 1e6) ||
      !(is_bytes || is_one_of(lower(unit), {"g", "gb", "gb/s", "gbit/s", "gbps"})))
    return misuse("--link-rate: {} is not a rate such as 400G (bits) or 50GB/s", quoted_excerpt(text));
  return *value * 1e9 / (is_bytes ? 1 : 8);
}

}  // namespace

std::vector<Option> model_options(const char* count_option) {
  std::vector<Option> options = {
      {"--model", "FILE", "A Hugging Face config.json, or its folder"},
      {"--params", "N", "Parameters that one token uses, such as 8B"},
      {"--layers", "L", "Layers"},
      {"--heads", "H", "Attention heads"},
      {"--head-size", "Q", "The size of one head"},
      {"--seq-len", "T", "Tokens in a sequence"},
      {"--precision", "TYPE", "fp32, tf32, bf16 (the default), fp16, fp8 or fp4"},
      {count_option, "N", "How many GPUs share the work"},
      {"--gpu-name", "NAME", "Use this GPU model's peak speeds, such as 'H100 SXM'"},
      {"--peak-tflops", "X", "One GPU's peak TFLOP/s, without sparsity"},
      {"--pipeline-stages", "N", "Pipeline-parallel stages, so that none is taken for a slow rank"},
      {"--link-rate", "RATE", "The speed of one node's network, such as 400G"}};
  for (Option& option : options)
    option.heading = "The model and its machine, for MFU and other comparisons with the hardware's peak";
  return options;
}

Result<double> amount_option(const Arguments& arguments, const std::string& option) {
  const std::string typed = lower(trim(replace_all(arguments.text(option), "_", "")));
  std::string_view rest = typed;
  const auto value = take_number(rest);
  rest = trim(rest);
  const std::size_t power = rest.empty() ? 0
                            : rest.size() == 1
                                ? std::string_view(" kmbt").find(rest[0] == 'g' ? 'b' : rest[0])
                                : std::string_view::npos;
  // A sequence of "8k" is 8192, and a model of "8B" is not 8 GiB.
  const double step = option == "--seq-len" ? 1024 : 1000;
  if (!(value >= 0.0 && value < 1e18) || power == std::string_view::npos)
    return misuse("{}: {} is not a number such as 4096, 8e9 or 8B", option,
                  quoted_excerpt(arguments.text(option)));
  return *value * std::pow(step, static_cast<double>(power));
}

Result<ModelSpec> parse_model_options(const Arguments& arguments) {
  // To `usage`, --model is a GPU's.
  const auto& own = arguments.command->options;
  if (std::none_of(own.begin(), own.end(), [](const Option& option) { return option.names == "--params"; }))
    return ModelSpec();
  auto model = arguments.has("--model") ? read_config(arguments.text("--model")) : ModelSpec();
  if (!model) return model;
  for (const AmountOption& option : kAmounts) {
    if (!arguments.has(option.name)) continue;
    const auto amount = amount_option(arguments, option.name);
    if (!amount) return amount.error();
    if (*amount < option.least) return misuse("{} must be at least {}", option.name, option.least);
    (*model).*option.field = *amount * option.scale;
  }
  if (arguments.has("--params")) model->counted.clear();
  if (arguments.has("--precision")) {
    const std::string& precision = model->precision = lower(arguments.text("--precision"));
    if (!bytes_per_value(precision))
      return misuse("--precision is fp32, tf32, bf16, fp16, fp8 or fp4, not {}", quoted_excerpt(precision));
  }
  if (arguments.has("--gpu-name")) {
    if (auto known =
            arguments.has("--peak-tflops") ? Result<void>() : check_device_name(arguments.text("--gpu-name"));
        !known)
      return known.error();
    model->gpu_name = trim(arguments.text("--gpu-name"));
  }
  if (arguments.has("--link-rate")) {
    const auto rate = parse_link_rate(arguments.text("--link-rate"));
    if (!rate) return rate.error();
    model->link_rate = *rate;
  }
  return model;
}

}  // namespace fw
