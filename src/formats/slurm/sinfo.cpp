#include "formats/slurm/sinfo.h"

#include "core/base/text.h"

namespace fw {

SinfoNodes parse_sinfo_nodes(std::string_view text) {
  constexpr std::size_t kCells = 5;
  SinfoNodes nodes;
  for (const std::string_view line : split(text, '\n')) {
    auto cells = split(line, '|');
    if (cells.size() < 3) continue;
    if (cells.size() < kCells) cells.resize(kCells);
    SinfoNode& node = nodes[std::string(cells[0])];
    // A reason may hold the separator.
    node.reason = trim(join({cells.begin() + 2, cells.end() - 2}, "|"));
    if (node.reason == "none") node.reason.clear();
    // A drained node can show other states, such as "reboot", but it keeps its reason.
    node.is_out = contains(cells[1], "maint") || !node.reason.empty();
    if (const std::string_view partition = cells.end()[-2]; !partition.empty())
      node.partitions.emplace(partition);
    node.gpus = parse_gres_counts(cells.back());
    std::erase_if(node.gpus, [](const GresCount& gres) { return gres.name != "gpu"; });
  }
  return nodes;
}

}  // namespace fw
