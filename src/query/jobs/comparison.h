#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/report/report.h"

namespace fw {

// One figure of two runs.
struct Difference {
  std::string key, title;
  Unit unit;
  std::optional<double> a, b;
  bool is_notable = false;                  // Measured in both, and further apart than runs usually are.
  bool a_is_nan = false, b_is_nan = false;  // A loss that has diverged.

  // B over A, less 1.
  std::optional<double> change() const { return a > 0.0 && b ? std::optional(*b / *a - 1) : std::nullopt; }
};

// Something that was set up differently.
struct SetupChange {
  std::string key, title, a, b;
};

// What came of the first advice that A was given.
struct ExpectedGain {
  VerdictCause cause = VerdictCause::kUnknown;
  double max_speedup = 1;
  std::optional<double> speedup;  // B's over A's, where their work can be compared.
  std::string text;
};

// The answer behind `compare`.
struct Comparison {
  Report a, b;
  std::string headline;
  std::string code_change;  // The phase and the line that changed most.
  std::optional<ExpectedGain> gain;
  std::vector<SetupChange> setup;
  std::vector<Difference> figures;  // Those that either run has.
  std::vector<Finding> gone, added;
};

Comparison compare_reports(Report a, Report b);

}  // namespace fw
