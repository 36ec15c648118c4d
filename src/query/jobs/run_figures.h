#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/report/report.h"

// What runs are compared by. Every run has the same keys in the same order, with titles written for NVIDIA.
namespace fw {

struct RunSetting {
  std::string key, title, value;
};

struct RunFigure {
  std::string key, title;
  Unit unit;
  std::optional<double> value;
  double noise = 0;  // A smaller change says nothing.

  // Both were measured, and are further apart than runs usually are.
  bool differs_notably(std::optional<double> from, std::optional<double> to) const;
};

std::vector<RunSetting> settings_of_run(const Report& report);
std::vector<RunFigure> figures_of_run(const Report& report);

}  // namespace fw
