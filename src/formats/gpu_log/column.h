#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/gpu_log/column_names.h"

namespace fw {

// What one column of a log means.
struct Column {
  std::string title;
  Role role = Role::kIgnored;
  std::size_t rank = 0;  // Lower wins among columns that mean the same.
  const Metric* metric = nullptr;
  std::optional<double> scale;  // To base units; empty while only the values can tell.
  bool unit_is_stated = false;
  std::uint64_t bit = 0;
  bool adds = false;
  std::string gpu;  // Set in a wide table, where the title names the GPU: "gpu0_util".
};

inline bool holds_numbers(const Column& column) {
  return column.role == Role::kMetric || column.role == Role::kXid || column.role == Role::kField ||
         column.role == Role::kValue;
}

// Each title's meaning. Some depend on their neighbours: "mem" is memory activity only in dmon's output.
std::vector<Column> recognise_columns(const std::vector<std::string>& titles);

// Lower case, with '_' for everything but letters and digits, and without a bracketed unit.
std::string normal_title(std::string_view title);

std::vector<std::string> known_column_names();
bool is_amd_smi_header(const std::vector<std::string>& titles);

}  // namespace fw
