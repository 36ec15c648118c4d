#pragma once

#include <functional>
#include <map>

#include "features/alerts/rules/alert.h"

namespace fw {

// Turns one job's judgements into alerts, which fire once and resolve once.
class AlertTracker {
 public:
  // One rule on one subject.
  struct Latch {
    Alert alert;  // As it would fire.
    Millis judged = -kForever, last_known = -kForever, held = 0, calm = 0;
    bool is_firing = false;
    std::string if_job_ends;  // Its `why_ended` then.
  };

  explicit AlertTracker(const Job& job) { describe(job); }
  void describe(const Job& job);

  // Goes on with one that fired before a restart. It stays until the data resolves it.
  void resume(const Alert& alert);

  Latch& latch(std::string_view rule, const Labels& labels);

  // `holds` is of the `step` that ends at `time`. When it is empty, nothing fires and nothing resolves.
  void judge(Latch& latch, Millis time, Millis step, std::optional<bool> holds, Millis duration,
             const std::function<std::string()>& message);

  // For a rule that knows for itself when it began and ended. One that fires already stays as it is.
  void fire(Latch& latch, Millis time, std::string message);
  void resolve(Latch& latch, Millis time, std::string why = "");

  // For what happens once. The alert lasts until an hour has passed without another.
  Alert& raise(std::string_view rule, const Labels& labels, Millis time, const std::string& message);

  // Resolves all but those of events.
  void close(Millis time);

  std::vector<Alert> alerts() const;
  void forget_ended_before(Millis time);
  std::map<std::string, Latch>& latches() { return latches_; }

 private:
  Alert draft(std::string_view rule, const Labels& labels) const;

  Alert job_;
  std::map<std::string, Latch> latches_;
  std::map<std::string, std::vector<Alert>> ended_;  // And those of events.
};

}  // namespace fw
