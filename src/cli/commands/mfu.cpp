#include "render/report/mfu.h"
#include "cli/command.h"
#include "cli/context.h"
#include "cli/options/model_options.h"

namespace fw {
namespace {

// Some of attention's figures without the rest are a slip, and not a wish to leave it out.
Result<void> check_attention(const ModelSpec& model) {
  std::vector<std::string> missing;
  const std::pair<std::optional<double>, const char*> figures[] = {{model.layers, "--layers"},
                                                                   {model.heads, "--heads"},
                                                                   {model.head_size, "--head-size"},
                                                                   {model.seq_len, "--seq-len"}};
  for (const auto& [figure, option] : figures) {
    if (!figure) missing.emplace_back(option);
  }
  return missing.empty() || missing.size() == std::size(figures)
             ? Result<void>()
             : misuse("attention also needs {}", join(missing, ", "));
}

Result<void> calculate(Context& context) {
  const ModelSpec& model = context.settings.rules.model;
  if (!context.arguments.has("--tokens-per-second"))
    return misuse("MFU needs the whole job's --tokens-per-second. For example:\n{}",
                  context.arguments.command->examples);
  const auto tokens = amount_option(context.arguments, "--tokens-per-second");
  if (!tokens) return tokens.error();
  if (auto checked = check_attention(model); !checked) return checked;
  const auto mfu = calculate_mfu(model, *tokens);
  return mfu ? context.print_answer(mfu_answer(*mfu, context.terminal())) : mfu.error();
}

}  // namespace

Command mfu_command() {
  std::vector<Option> options =
      std::vector<Option>{{"--tokens-per-second", "X", "Of the whole job"}} + model_options();
  std::erase_if(options, [](const Option& option) {
    return is_one_of(option.names, {"--pipeline-stages", "--link-rate"});
  });
  return {"mfu",
          "Work out model FLOPs utilization from a model and its throughput",
          {},
          std::move(options),
          "  flopwatch mfu --params 8B --layers 32 --heads 32 --head-size 128 --seq-len 8192 \\\n      "
          "--tokens-per-second 217120 --gpus 32 --gpu-name 'H100 SXM'",
          calculate};
}

}  // namespace fw
