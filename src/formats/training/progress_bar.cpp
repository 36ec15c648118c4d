#include "formats/training/progress_bar.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "formats/training/line_fields.h"

namespace fw {
namespace {

struct Bar {
  std::string_view title, figures;  // Before "3/440", and after its elapsed time.
  double count = 0, total = 0;
  Millis elapsed = 0;
};

// "Epoch 1:   1%|    | 3/440 [01:02<2:43:37, 22.36s/it, loss=1.2]".
std::optional<Bar> find_bar(std::string_view line) {
  const std::size_t percent = line.find("%|");
  const std::size_t edge = percent == std::string_view::npos ? percent : line.find("| ", percent + 2);
  if (edge == std::string_view::npos) return std::nullopt;
  std::string_view rest = trim(line.substr(edge + 1));
  const auto take = [&](std::string_view after) -> std::optional<double> {
    const auto number = take_number(rest);
    if (!(number >= 0.0 && number < 1e15) || !rest.starts_with(after)) return std::nullopt;
    rest.remove_prefix(after.size());
    return number;
  };
  const auto count = take("/"), total = count ? take(" [") : std::nullopt;
  const std::size_t end = rest.find('<');
  if (!total || end == std::string_view::npos) return std::nullopt;
  Bar bar{line.substr(0, percent), rest.substr(end, rest.find(']', end) - end), *count, *total};
  for (const std::string_view part : split(rest.substr(0, std::min<std::size_t>(end, 10)), ':'))
    bar.elapsed = bar.elapsed * 60 + parse_integer(part).value_or(0) * kSecond;
  return bar;
}

bool mentions(std::string_view title, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return contains(title, part); });
}

// The unit turns over at one second.
std::optional<double> printed_seconds(std::string_view figures) {
  const std::size_t comma = figures.find(',');
  std::string_view rest = comma == std::string_view::npos ? "" : trim(figures.substr(comma + 1));
  const auto rate = take_number(rest);
  if (!(rate > 0.0)) return std::nullopt;
  return rest.starts_with("s/") ? *rate : 1 / *rate;
}

}  // namespace

bool ProgressBars::read(std::string_view line, StepRecord& record) {
  // Slower steps are timed by the bar's clock, since its rate is smoothed over many.
  constexpr double kSlowStep = 5;
  const auto bar = find_bar(line);
  if (!bar || contains(bar->figures, "B/s") || contains(bar->figures, "examples")) return false;
  const std::string title = lower(bar->title);
  if (mentions(title, {"valid", "eval", "test", "sanity", "predict", "load", "fetch", "map", "token", "sav",
                       "writ", "extract", "captur", "generat", "resolv"}))
    return false;

  record.loss = number_after(bar->figures, "loss=");
  const bool says_so = record.loss || mentions(title, {"epoch", "train", "step"});
  // An inner bar of batches is longer than the outer one of epochs.
  const bool is_better =
      bar->total > total_ ? says_so || !is_confirmed_ : !is_confirmed_ && (says_so || count_ >= total_);
  if (bar->total != total_ && !is_better) return false;
  has_switched_ = bar->total != total_;
  is_confirmed_ = says_so || (is_confirmed_ && !has_switched_);
  total_ = bar->total;
  count_ = bar->count;

  record.step = bar->count;
  record.elapsed = bar->elapsed;
  record.seconds = finite_after(bar->figures, "train_step_timing in s");
  if (const auto seconds = printed_seconds(bar->figures); seconds && *seconds < kSlowStep && !record.seconds)
    record.seconds = seconds;
  return true;
}

}  // namespace fw
