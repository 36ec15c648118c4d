#pragma once

#include <string_view>
#include <vector>

#include "core/event.h"

namespace fw {

// The node's GPUs and MIG slices, and what Slurm calls them.
class GpuTable {
 public:
  struct Grant {
    Document unit;
    std::optional<double> share;
  };

  explicit GpuTable(bool is_by_bus = false) : is_by_bus_(is_by_bus) {}

  // The table that the agent saved. Failing that, NVIDIA's driver lists whole cards without being loaded.
  static GpuTable read(const std::string& saved, const std::string& host_root, bool is_by_bus);
  std::string to_text() const;

  void add(const Document& unit);
  const std::vector<Document>& units() const { return units_; }
  const Document* find(const Labels& labels) const;
  // `list` is a slurm_fact::kGpus. Entries that name nothing go to `unknown`.
  std::vector<Grant> resolve(std::string_view list, std::vector<std::string>& unknown) const;

 private:
  std::vector<const Document*> named(std::string_view entry) const;

  bool is_by_bus_;
  std::vector<Document> units_;  // In Slurm's order.
};

}  // namespace fw
