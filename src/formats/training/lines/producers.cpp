#include "formats/training/lines/producers.h"

#include <cmath>
#include <utility>

#include "core/base/text.h"
#include "formats/text/json.h"
#include "formats/training/lines/line_fields.h"
#include "formats/training/lines/printed_rate.h"

namespace fw {
namespace {

constexpr double kSecondsPerMilli = 1e-3, kTera = 1e12, kPercent = 0.01;

bool has_step(std::string_view line, std::string_view key, StepRecord& record) {
  return (record.step = finite_after(line, key)).has_value();
}

bool read_megatron(std::string_view line, StepRecord& record) {
  record.seconds = finite_after(line, "elapsed time per iteration (ms)", kSecondsPerMilli);
  if (!record.seconds || !has_step(line, "iteration ", record)) return false;
  // The line is long, and these come last.
  const std::size_t batch = find_key(line, "global batch size");
  const std::string_view tail = batch == std::string_view::npos ? line : line.substr(batch);
  record.batch = finite_after(tail, "global batch size");
  record.loss = number_after(tail, "lm loss:");
  if (!record.loss) record.loss = number_after(line, "lm loss:");
  record.grad_norm = number_after(tail, "grad norm:");
  record.flops_per_gpu = finite_after(line, "(TFLOP/s/GPU)", kTera);
  if (!record.flops_per_gpu) record.flops_per_gpu = finite_after(line, "TFLOPs", kTera);

  // It prints no loss when every step was skipped.
  if (!record.loss && finite_after(line, "number of nan iterations") > 0.0) record.loss = NAN;
  return true;
}

bool read_megatron_deepspeed(std::string_view line, StepRecord& record) {
  if (!has_key(line, "consumed tokens") || !has_key(line, "samples per second") ||
      !read_megatron(line, record))
    return false;
  if (const auto length = record.batch ? finite_after(line, "actual seqlen") : std::nullopt)
    record.batch_tokens = *record.batch * *length;
  return true;
}

bool read_torchtitan(std::string_view line, StepRecord& record) {
  record.tokens_rate_per_gpu = finite_after(line, "tps:");
  if (!record.tokens_rate_per_gpu) record.tokens_rate_per_gpu = finite_after(line, "wps:");
  if (!record.tokens_rate_per_gpu || has_key(line, "validate") || !has_step(line, "step:", record))
    return false;
  record.loss = number_after(line, "loss:");
  if (record.loss < 0.0) record.loss.reset();  // The stand-in of every pipeline stage but the last.
  record.grad_norm = number_after(line, "grad_norm:");
  record.flops_per_gpu = finite_after(line, "tflops:", kTera);
  record.mfu = finite_after(line, "mfu:", kPercent);
  return true;
}

bool read_deepspeed(std::string_view line, StepRecord& record) {
  record.samples_rate = finite_after(line, "CurrSamplesPerSec");
  return record.samples_rate && has_step(line, "global_step", record);
}

bool read_nemo(std::string_view line, StepRecord& record) {
  if (!has_key(line, "Training epoch ") || !has_step(line, "global_step", record)) return false;
  record.seconds = finite_after(line, "train_step_timing in s");
  record.loss = number_after(line, "reduced_train_loss");
  record.batch = finite_after(line, "global_batch_size");
  return true;
}

// Its step time is a rolling mean, so the clock gives ours.
bool read_dllogger(std::string_view line, StepRecord& record) {
  if (!has_key(line, "DLLL {") || !has_step(line, "\"step\"", record)) return false;
  record.loss = number_after(line, "\"reduced_train_loss\"");
  record.set("time", finite_after(line, "\"timestamp\"").value_or(0));
  return record.loss.has_value();
}

bool read_maxtext(std::string_view line, StepRecord& record) {
  if (!has_step(line, "completed step:", record)) return false;
  record.loss = number_after(line, " loss:");
  // Step 1 is timed before the device has run it.
  if (record.step == 1.0) return true;
  record.seconds = finite_after(line, "seconds:");
  record.flops_per_gpu = finite_after(line, "TFLOP/s/device", kTera);
  record.tokens_rate_per_gpu = finite_after(line, "Tokens/s/device");
  record.batch_tokens = finite_after(line, "total_weights");
  return true;
}

bool read_nanochat(std::string_view line, StepRecord& record) {
  constexpr std::string_view kRate = "tok/sec:";
  if (const std::size_t at = find_key(line, kRate); at != std::string_view::npos)
    record.tokens_rate = rate_at_start(line.substr(at + kRate.size()));
  if (!record.tokens_rate || !has_step(line, "step ", record)) return false;
  record.loss = number_after(line, "loss:");
  record.seconds = finite_after(line, "dt:", kSecondsPerMilli);
  record.mfu = finite_after(line, "mfu:", kPercent);
  return record.loss && record.seconds;
}

bool read_nanogpt(std::string_view line, StepRecord& record) {
  record.seconds = finite_after(line, ", time ", kSecondsPerMilli);
  if (!record.seconds || !has_step(line, "iter ", record)) return false;
  record.loss = number_after(line, ": loss");
  // It is -100 for the first five steps.
  if (const auto mfu = finite_after(line, "mfu", kPercent); mfu > 0.0) record.mfu = mfu;
  return record.loss.has_value();
}

// The figure in "| 412.5 ms |".
std::optional<double> number_before(std::string_view line, std::string_view unit, double scale) {
  const std::size_t end = line.find(unit);
  const std::size_t bar = end == std::string_view::npos ? end : line.rfind('|', end);
  return bar == std::string_view::npos ? std::nullopt : finite_after(line.substr(bar), "|", scale);
}

bool read_llmc(std::string_view line, StepRecord& record) {
  if (line.starts_with("s:"))
    return (record.loss = number_after(line, " trl:")) && has_step(line, "s:", record);
  if (const std::size_t at = find_key(line, " tok/s"); at != std::string_view::npos)
    record.tokens_rate = rate_at_end(line.substr(0, at));
  if (!record.tokens_rate || !has_step(line, "step ", record)) return false;
  record.loss = number_after(line, "| loss");
  record.grad_norm = number_after(line, "| norm");
  record.seconds = number_before(line, " ms ", kSecondsPerMilli);
  record.mfu = number_before(line, "% bf16 MFU", kPercent);
  return record.loss && record.seconds;
}

// Its step and time are those of the bar before it.
bool read_hugging_face(std::string_view line, StepRecord& record) {
  record.loss = number_after(line, "{'loss'");
  if (record.loss) record.grad_norm = number_after(line, "'grad_norm'");
  return record.loss.has_value();
}

using enum Trust;
constexpr Producer kProducers[] = {{"Megatron-DeepSpeed", kFramework, read_megatron_deepspeed},
                                   {"Megatron-LM", kFramework, read_megatron},
                                   {"torchtitan", kFramework, read_torchtitan},
                                   {"NeMo", kFramework, read_nemo},
                                   {"NeMo", kFramework, read_dllogger},
                                   {"MaxText", kFramework, read_maxtext},
                                   {"nanochat", kFramework, read_nanochat},
                                   {"nanoGPT", kFramework, read_nanogpt, 312 * kTera},
                                   {"llm.c", kFramework, read_llmc},
                                   {"DeepSpeed", kTimer, read_deepspeed},
                                   {"Hugging Face Trainer", kBar, read_hugging_face}};

}  // namespace

std::span<const Producer> producers() { return kProducers; }

bool read_step_line(std::string_view line, StepRecord& record) {
  constexpr std::size_t kHostNameLength = 253;
  const auto parsed = visit_json_values(line, [&](const JsonPath& path, std::string_view text) {
    if (path.size() != 1) return;
    const std::string name = lower(path[0]);
    if (name == "node") record.node = printable(text.substr(0, kHostNameLength));
    if (const auto value = name == "node" ? std::nullopt : take_number(text); value && text.empty())
      record.set(name, *value);
  });
  // MMEngine's "time" is the step's length.
  if (record.data && !record.own && record.time < kHour && has_key(line, "\"iter\"") && record.time)
    record.own = {.unit = 1, .value = to_seconds(*std::exchange(record.time, std::nullopt))};
  return parsed && record.step;
}

}  // namespace fw
