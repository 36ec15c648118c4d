#include "formats/training/steps/step_record.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/limits/output.h"
#include "core/metrics/open_metrics.h"
#include "formats/training/lines/plain_print.h"

namespace fw {
namespace {

struct NamedField {
  std::string_view name;
  std::optional<double> StepRecord::* field;
  double scale = 1;
};

using S = StepRecord;
constexpr NamedField kFields[] = {{"step", &S::step},
                                  {"step_seconds", &S::seconds},
                                  {"step_ms", &S::seconds, 1e-3},
                                  {"tokens", &S::tokens},
                                  {"samples", &S::samples},
                                  {"data_wait_seconds", &S::wait_seconds},
                                  {"data_bytes", &S::data_bytes},
                                  {"tokens_per_second", &S::tokens_rate},
                                  {"samples_per_second", &S::samples_rate}};

}  // namespace

void StepRecord::set(std::string_view name, double value) {
  constexpr double kLatestTime = 1e11, kBeyondAnyRank = 1e7;
  if (name == "loss") loss = value;
  if (is_grad_norm(name)) grad_norm = value;
  if (name == "loss" || !std::isfinite(value)) return;
  if (const auto duration = name == "data_wait_seconds" ? std::nullopt : duration_named(name))
    set_duration(*duration, value);
  const auto* known = std::find_if(std::begin(kFields), std::end(kFields),
                                   [&](const NamedField& one) { return one.name == name; });
  if (known != std::end(kFields)) {
    this->*known->field = value * known->scale;
  } else if (name == "time") {
    if (value > 0 && value < kLatestTime) time = std::llround(value * kSecond);
  } else if (name == "rank") {
    if (value >= 0 && value < kBeyondAnyRank) rank = std::llround(value);
  } else {
    add_number(name, value);
  }
}

void StepRecord::set_duration(Duration duration, double value) {
  if (!(value >= 0) || !std::isfinite(value)) return;
  duration.value = value;
  std::optional<Duration>& kept = duration.kind == Timed::kData ? data : own;
  if (!kept || duration.kind < kept->kind) kept = duration;
}

void StepRecord::add_number(std::string_view name, double value) {
  constexpr std::size_t kKeyLength = 64;
  if (numbers.size() >= limit::kStepNumbers.most) return limit::kStepNumbers.count(losses);
  std::string key = lower(name.substr(0, kKeyLength));
  if (name.size() > kKeyLength)
    key += fmt::format("_{:04x}", stable_hash(name) >> 48);  // Long names stay apart.
  std::replace_if(key.begin(), key.end(), [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  if (const Metric* metric = open_metric(key.insert(0, kStepNumberPrefix), Kind::kGauge)) {
    numbers.push_back({metric, value});
  } else {
    limit::kOwnMetrics.count(losses);
  }
}

}  // namespace fw
