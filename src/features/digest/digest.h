#pragma once

#include "features/usage/usage.h"

namespace fw {

// What one group or user is told of their week.
struct Digest {
  std::string name;
  bool is_for_user = false;
  Usage week;                     // By user for a group, and by job for a user.
  std::vector<TrendPoint> weeks;  // The last is that week.
  std::vector<Waste> changes;     // The three that are worth most.
};

// From a Monday's local midnight to the next: the week that holds `asked`, or else the last full one.
TimeRange digest_week(std::optional<Millis> asked, Millis now);

class DigestMaker {
 public:
  static Result<DigestMaker> read(Database& ledger, TimeRange week, const Rules& rules);

  // Those that held a GPU. `dimension` is "group" or "user".
  std::vector<std::string> names(const std::string& dimension) const;
  Digest make(const std::string& dimension, const std::string& name) const;

 private:
  DigestMaker(GpuAllocations week, GpuAllocations before, Tariff tariff)
      : week_(std::move(week)), before_(std::move(before)), tariff_(std::move(tariff)) {}

  GpuAllocations week_, before_;
  Tariff tariff_;
};

}  // namespace fw
