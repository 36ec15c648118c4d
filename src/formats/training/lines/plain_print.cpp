#include "formats/training/lines/plain_print.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "core/base/text.h"
#include "formats/training/lines/line_fields.h"
#include "formats/training/lines/printed_rate.h"

namespace fw {
namespace {

using namespace std::string_view_literals;

template <class... Choices>
bool is_any(std::string_view word, Choices... choices) {
  return ((word == std::string_view(choices)) || ...);
}

bool is_in_name(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '/' || c == '.' || c == '-';
}

// After these, a loss is not that of training.
bool starts_something_else(std::string_view word) {
  return is_any(word, "val", "valid", "validate", "validation", "validating", "eval", "evaluation",
                "evaluating", "test", "testing", "dev", "best", "namespace", "args", "arguments", "config",
                "hyperparameters");
}

void skip(std::string_view& text, std::string_view marks) {
  text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
}

// The number after a name. It is taken off `text`, with a total such as "/500".
std::optional<double> take_value(std::string_view& text) {
  std::string_view rest = text;
  skip(rest, " \t:='\"[(#");
  for (const std::string_view filler : {"is "sv, "tensor("sv}) {
    if (rest.starts_with(filler)) rest.remove_prefix(filler.size());
  }
  const auto value = take_number(rest);
  // The name of a checkpoint, such as "step=500-loss=0.3.ckpt".
  if (!value ||
      (rest.size() > 1 && (rest[0] == '-' || rest[0] == '.' || rest[0] == '_') && is_letter(rest[1])))
    return std::nullopt;
  text = rest;
  return value;
}

bool is_count(std::optional<double> value) {
  return value >= 0.0 && value < 1e15 && *value == std::floor(*value);
}

// "[ 10/5005]", or the second of "[1,  2000]". `text` follows the bracket.
std::optional<double> count_in_brackets(std::string_view text, bool may_count_samples) {
  skip(text, " ");
  const auto first = take_number(text);
  const bool is_pair = text.starts_with(", ");
  skip(text, " ");
  if (!is_count(first) || !(is_pair || text.starts_with('/'))) return std::nullopt;
  skip(text, " ,/");
  const auto second = take_number(text);
  if (!is_count(second) || !(text.starts_with(']') || (text.starts_with(" (") && !may_count_samples)))
    return std::nullopt;
  return is_pair ? second : first <= second ? first : std::nullopt;
}

std::optional<double> step_seconds(std::string_view before, std::string_view name, double value,
                                   std::string_view rest) {
  constexpr double kMilli = 1e-3;
  if (is_any(name, "step_ms", "ms/step", "ms/batch", "ms/iter")) return value * kMilli;
  if (is_any(name, "step_seconds", "s/step", "sec/step")) return value;
  if (!is_any(name, "step_time", "iter_time", "batch_time", "time/step", "time/iter", "dt") &&
      !(name == "time" && is_any(before, "step", "iter", "batch")))
    return std::nullopt;
  skip(rest, " ");
  const std::string_view unit = rest.substr(0, std::ranges::find_if_not(rest, is_letter) - rest.begin());
  return unit == "ms"                          ? std::optional(value * kMilli)
         : is_any(unit, "s", "sec", "seconds") ? std::optional(value)
                                               : std::nullopt;
}

// A duration by its name, or by that and the word before. `rest` follows its number.
std::optional<PrintedDuration> printed_duration(std::string_view before, std::string_view name, double value,
                                                std::string_view rest) {
  if (!(value >= 0) || !std::isfinite(value)) return std::nullopt;
  skip(rest, " ");
  std::string_view after_word = rest;
  const auto unit = time_unit_named(take_run(after_word, is_letter));
  if (unit) rest = after_word;
  auto duration = duration_named(name);
  if (name == "time" && !before.empty()) duration = duration_named(fmt::format("{}_time", before));
  const bool is_of_something_else = is_any(before, "total", "elapsed", "epoch", "remaining", "wall");
  if (!duration && name == "time" && !is_of_something_else) duration = Duration{Timed::kSince};
  if (!duration && (unit || name == "data")) duration = duration_named(fmt::format("{}_time", name));
  if (!duration && name == "dt") duration = Duration{Timed::kStep};
  if (!duration || rest.starts_with('/') || rest.starts_with(':') || rest.starts_with('%'))
    return std::nullopt;
  PrintedDuration printed{{duration->kind, unit ? unit : duration->unit, value}};
  skip(rest, " ");
  if (rest.starts_with('(')) {
    skip(rest, "( ");
    printed.mean = take_number(rest);
    take_run(rest, is_letter);
    if (!rest.starts_with(')') || !(printed.mean >= 0.0)) printed.mean.reset();
  }
  return printed;
}

bool is_level(std::string_view word) { return is_any(word, "info", "debug", "warning"); }

class Reader {
 public:
  PlainPrint read(std::string_view text) {
    line_ = text;
    while (!text.empty()) {
      if (is_letter(text[0]) || text[0] == '_') {
        take_name(text);
        continue;
      }
      // PyTorch's MNIST example counts samples there: "Train Epoch: 1 [640/60000 (1%)]".
      if (const auto count = text[0] == '[' && !print_.loss && step_rank_ == 0
                                 ? count_in_brackets(text.substr(1), print_.epoch.has_value())
                                 : std::nullopt)
        print_.step = count;
      if (text[0] == '[' && print_.epoch && !print_.within_epoch)
        print_.within_epoch = count_in_brackets(text.substr(1), /*may_count_samples=*/false);
      text.remove_prefix(1);
    }
    if (print_.standing == PlainPrint::kStep && step_rank_ < rank_as_step("step"))
      print_.standing = PlainPrint::kBatch;
    settle_durations();
    return print_;
  }

 private:
  void take_name(std::string_view& text) {
    std::array<char, kNameLength>& letters = names_[which_ ^= 1];
    std::size_t length = 0;
    for (; length < text.size() && is_in_name(text[length]); ++length) {
      if (length < kNameLength)
        letters[length] = is_letter(text[length]) ? static_cast<char>(text[length] | 0x20) : text[length];
    }
    const std::string_view name(letters.data(), length <= kNameLength ? length : 0);
    const bool is_between_colons =
        !before_.empty() && *(text.data() - 1) == ':' && text.substr(length).starts_with(':');
    const std::string_view earlier = line_.substr(0, line_.size() - text.size());
    text.remove_prefix(length);
    if (const auto counted = is_of_training_ ? rate_named(name) : std::nullopt)
      take_rate(*counted, earlier, text);
    if (name == "best") was_of_training_ = is_of_training_;
    if (starts_something_else(name)) is_of_training_ = false;
    if (is_any(name, "train", "training")) is_of_training_ = true;
    // "test - INFO" and "INFO:test:" name the logger.
    if ((before_ == "test" && is_level(name)) || (name == "test" && is_between_colons && is_level(before_))) {
      is_of_training_ = true;
      print_.standing = PlainPrint::kOfTestLogger;
    }
    if (is_of_training_ && is_any(name, "at", "after", "for"))
      awaited_loss_ = std::max(awaited_loss_, rank_as_loss(before_));
    const auto value = take_value(text);
    if (value) take_figure(name, *value, text);
    if (value && awaited_loss_ > 0) take_awaited_loss(name, text);
    // "best loss: 0.3" says nothing of the figures after it.
    if (value && before_ == "best" && contains(name, "loss")) is_of_training_ = was_of_training_;
    before_ = value ? "" : name;
  }

  // Its name may be a label or a unit. `earlier` and `rest` are the line around that.
  void take_rate(Counted counted, std::string_view earlier, std::string_view rest) {
    std::optional<double> rate = rate_at_end(earlier);
    const bool is_label = !rest.empty() && contains(":='\"", rest.substr(0, 1));
    if (!rate || is_label) rate = rate_at_start(rest);
    std::optional<double>& kept = counted == Counted::kSamples  ? print_.samples_rate
                                  : counted == Counted::kTokens ? print_.tokens_rate
                                                                : print_.tokens_rate_per_gpu;
    if (!kept && rate >= 0.0) kept = rate;
  }

  // "Loss at step 1: 1.2". `text` follows the count.
  void take_awaited_loss(std::string_view name, std::string_view text) {
    const bool is_counter = rank_as_step(name) > 0 || name == "epoch";
    if (!is_counter) awaited_loss_ = 0;
    skip(text, "/0123456789");
    skip(text, " ");
    if (!is_counter || !(text.starts_with(':') || text.starts_with('=') || text.starts_with("is "))) return;
    if (const auto loss = take_value(text); loss && awaited_loss_ > loss_rank_) {
      loss_rank_ = awaited_loss_;
      print_.loss = loss;
    }
  }

  void take_figure(std::string_view name, double value, std::string_view rest) {
    const int as_step = is_any(before_, "max", "total", "warmup", "per") ? 0 : rank_as_step(name);
    if (const int rank = as_step > 0 && before_ == "global" ? rank_as_step("global_step") : as_step;
        rank > step_rank_ && is_count(with_suffix(value, rest))) {
      step_rank_ = rank;
      print_.step = with_suffix(value, rest);
    }
    if (is_any(name, "epoch", "ep", "train_epoch") && is_count(value) && !print_.epoch) print_.epoch = value;
    if (!is_of_training_ && !name.starts_with("train")) return;
    if (const int rank = rank_as_loss(name); rank > loss_rank_) {
      loss_rank_ = rank;
      print_.loss = value;
    }
    if (is_grad_norm(name) || (name == "norm" && is_any(before_, "grad", "gradient")))
      print_.grad_norm = value;
    if (const auto seconds = step_seconds(before_, name, value, rest); seconds > 0.0 && std::isfinite(value))
      print_.seconds = seconds;
    if (const auto printed = printed_duration(before_, name, value, rest)) take_duration(name, *printed);
  }

  void take_duration(std::string_view name, const PrintedDuration& printed) {
    std::optional<PrintedDuration>& kept = printed.last.kind == Timed::kData ? print_.data : print_.own;
    if (kept && kept->last.kind <= printed.last.kind) return;
    kept = printed;
    if (printed.last.kind == Timed::kData) data_is_bare_ = name == "data" && !printed.last.unit;
  }

  // "time" and "data" may be anything. Together they are a step's.
  void settle_durations() {
    if (data_is_bare_ && !print_.own) print_.data.reset();
    if (print_.own && print_.own->last.kind == Timed::kSince) {
      print_.own->last.kind = Timed::kStep;
      if (!print_.data) print_.own.reset();
    }
    for (auto* printed : {&print_.own, &print_.data}) {
      if (*printed && step_rank_ > 0) (*printed)->mean.reset();
    }
  }

  static constexpr std::size_t kNameLength = 40;

  PlainPrint print_;
  int step_rank_ = 0, loss_rank_ = 0, awaited_loss_ = 0;
  bool is_of_training_ = true, was_of_training_ = true, data_is_bare_ = false;
  std::array<std::array<char, kNameLength>, 2> names_;  // This one, and the one before.
  std::size_t which_ = 0;
  std::string_view line_, before_;
};

std::string_view without_train(std::string_view name) {
  for (const std::string_view start : {"train"sv, "training"sv, "trainer"sv}) {
    if (name.size() > start.size() + 1 && name.starts_with(start) && !is_letter(name[start.size()]))
      return name.substr(start.size() + 1);
  }
  return name;
}

}  // namespace

int rank_as_step(std::string_view name) {
  name = without_train(name);
  if (is_any(name, "global_step", "global_steps", "global_iter", "globalstep", "num_updates")) return 3;
  if (is_any(name, "step", "_step", "iter", "iteration", "it", "itr", "cur_step", "current_step", "step_idx",
             "iter_num"))
    return 2;
  return is_any(name, "batch", "batch_idx", "minibatch", "update", "steps", "iters") ? 1 : 0;
}

int rank_as_loss(std::string_view name) {
  name = without_train(name);
  if (!contains(name, "loss")) return 0;
  if (is_any(name, "loss_step", "loss/step")) return 4;
  if (is_any(name, "loss", "loss/train", "loss_train", "total_loss", "loss_total", "loss/total", "trainloss",
             "reduced_train_loss"))
    return 3;
  if (contains_any(name, {"val", "test", "dev_", "best", "min_", "scale"})) return 0;
  if (is_any(name, "avg_loss", "loss_avg", "mean_loss", "running_loss", "batch_loss", "lm_loss", "ce_loss"))
    return 2;
  return name.ends_with("loss") || is_any(name, "loss_epoch", "loss_d", "loss_g") ? 1 : 0;
}

bool is_grad_norm(std::string_view name) {
  return is_any(without_train(name), "grad_norm", "grad-norm", "gradnorm", "gnorm", "gradient_norm");
}

PlainPrint read_plain_print(std::string_view line) { return Reader().read(line); }

}  // namespace fw
