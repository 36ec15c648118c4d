#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "formats/prometheus/api_reply.h"
#include "store/prometheus/options.h"

namespace fw {

using Fetched = std::vector<EngineSeries>;  // No value is NaN.

// An engine may round a value to twelve digits.
inline constexpr Millis kRounding = 50;
// A value that is a time or a duration in seconds.
Millis as_millis(double seconds);

// Asks the query API, in requests that fit its limits. After a failure every answer is empty until
// `take_outcome`, so a caller can ask many things and check once. Several threads may use it.
class Engine {
 public:
  Engine(EngineOptions options, Millis now) : options_(std::move(options)), now_(now) {}

  const EngineOptions& options() const { return options_; }
  Millis now() const { return now_; }
  // How far back jobs are looked for.
  TimeRange history() const { return {std::min(now_ - options_.history, earliest_), now_ + kMinute}; }
  void reach_back_to(Millis time);

  // The metrics that it has had in that time.
  const std::set<std::string>& names();
  bool has(const std::string& name) { return names().contains(name); }
  // The values that a label of these series has had in that time.
  std::vector<std::string> label_values(const std::string& label, const std::string& selector);

  std::string selector(const std::set<std::string>& names, std::string_view matchers) const;
  // The samples as they were stored, in at least so many requests.
  Fetched samples(const std::string& selector, TimeRange range, std::int64_t requests = 1);
  // Evaluated at the range's start and then every `step`.
  Fetched steps(const std::string& expression, TimeRange range, Millis step);
  // For each series, one statistic of the range.
  Fetched statistic(std::string_view name, const std::string& selector, TimeRange range);
  // With GET and no parameter of ours, which is all that a proxy made for Jobstats may let through.
  Fetched ask_as_jobstats(const std::string& query, double time);

  Result<void> take_outcome();
  std::set<std::string> take_warnings();

 private:
  enum class Refusal { kNone, kTooLarge, kFinal };
  enum class Asking { kWhole, kInPieces, kAsJobstats };
  using Question = std::function<Labels(TimeRange)>;

  Refusal ask(std::string_view route, Labels form, ApiReply& reply, Asking asking = Asking::kWhole);
  Fetched ask_in_pieces(std::string_view route, TimeRange range, Millis grain, Millis longest,
                        const Question& question);

  EngineOptions options_;
  Millis now_, earliest_ = kForever;
  std::optional<std::set<std::string>> names_;
  std::atomic<bool> aligns_steps_ = false;  // As the query frontends of Thanos and Cortex do.
  std::mutex mutex_;
  std::optional<Error> failure_;
  std::set<std::string> warnings_;
};

}  // namespace fw
