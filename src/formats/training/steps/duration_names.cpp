#include "formats/training/steps/duration_names.h"

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

// The words of a name, by what they say.
struct DurationWords {
  std::optional<double> unit;
  bool time = false, duration = false, data = false, step = false, work = false;

  // False for a word that no duration's name has.
  bool take(std::string_view word) {
    if (const auto named = time_unit_named(word)) {
      unit = named;
    } else if (is_one_of(word, {"time", "t", "duration", "dur", "latency"})) {
      time = true;
      duration |= word == "duration";
    } else if (is_one_of(word, {"data", "load", "loading", "loader", "dataload", "dataloader", "dataloading",
                                "fetch"})) {
      data = true;
    } else if (is_one_of(word, {"step", "iter", "iteration", "batch"})) {
      step = true;
    } else if (is_one_of(word, {"compute", "gpu", "model"})) {
      work = true;
    } else if (word == "wait") {
      time |= data;
      return data;
    } else {
      return is_one_of(word, {"train", "avg", "mean", "per"});
    }
    return true;
  }
};

}  // namespace

std::optional<double> time_unit_named(std::string_view word) {
  if (is_one_of(word, {"s", "sec", "secs", "seconds"})) return 1;
  if (is_one_of(word, {"ms", "msec", "millis"})) return 1e-3;
  if (word == "us") return 1e-6;
  return word == "ns" ? std::optional(1e-9) : std::nullopt;
}

std::optional<Duration> duration_named(std::string_view name) {
  DurationWords said;
  bool follows_per = false;
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view word = take_run(rest, is_letter);
    const bool is_rate = follows_per && time_unit_named(word);  // "batch/s".
    if (is_rate || (!word.empty() && !said.take(word)) || (!rest.empty() && is_digit(rest[0])))
      return std::nullopt;
    follows_per = word == "per" || rest.starts_with('/');
    rest.remove_prefix(std::min<std::size_t>(1, rest.size()));
  }
  if (!said.time && !said.unit) return std::nullopt;
  if (said.data) return said.work ? std::nullopt : std::optional(Duration{Timed::kData, said.unit});
  if (said.work) return Duration{Timed::kWork, said.unit};
  if (said.step) return Duration{Timed::kStep, said.unit};
  return said.duration ? std::optional(Duration{Timed::kSince, said.unit}) : std::nullopt;
}

}  // namespace fw
