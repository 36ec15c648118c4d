#pragma once

#include <deque>
#include <span>
#include <unordered_map>

#include "analysis/cost/tariff.h"
#include "core/job/usage_rows.h"

namespace fw {

// An AllocatedGpus, with its type among the names.
struct Grant {
  Names::Id type = 0;
  double devices = 0;
  std::optional<double> share = 1;
  bool is_shared = false;
};

// The part of a grant that one row recorded, or that none did.
struct Portion : Grant {
  const RecordedUse* use = nullptr;
};

// Ties the GPU types of Slurm's accounting to the devices that were recorded.
class DeviceMatcher {
 public:
  DeviceMatcher(Names& names, const Tariff& tariff) : names_(names), tariff_(tariff) {}

  // Never empty: a run without GPUs has a grant of none.
  const std::vector<Grant>& grants_in(std::string_view tres);
  // It lasts until the next call.
  const std::vector<Portion>& match(const std::vector<Grant>& grants, std::span<RecordedUse* const> uses,
                                    TimeRange time);
  // Once all runs are matched. A type such as "ampere" is the model that it was always recorded as.
  Names::Id model_of(Names::Id device, Names::Id gres_type);

 private:
  Names::Id model_named(Names::Id name);
  std::size_t grant_of(const RecordedUse& use, const std::vector<Grant>& grants);
  void add_portion(const Grant& grant, const RecordedUse& use, double part);

  Names& names_;
  const Tariff& tariff_;
  Names gres_texts_;
  std::deque<std::vector<Grant>> grants_;  // By the text's id.
  std::vector<Portion> portions_;
  std::unordered_map<Names::Id, Names::Id> models_;
  std::unordered_map<Names::Id, std::optional<Names::Id>> recorded_as_;  // By type. Empty for several.
};

}  // namespace fw
