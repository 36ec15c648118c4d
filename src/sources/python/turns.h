#pragma once

#include <vector>

#include "sources/python/roles/roles.h"

namespace fw {

// How the samples are shared out: how many each process gets in a round, which is at most one.
class Turns {
 public:
  Turns() = default;
  explicit Turns(const std::vector<JobMember*>& members);

  double of(const JobMember& member) const;
  // For a rank's threads other than its main one.
  static double of_threads(Millis since_last_round);

 private:
  double of_loader_ = 1, of_launcher_ = 1;
};

}  // namespace fw
