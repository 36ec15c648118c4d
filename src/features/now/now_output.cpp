#include "features/now/now_output.h"

#include <set>
#include <utility>
#include <vector>

#include "features/alerts/alerts_output.h"
#include "features/now/now_text.h"

namespace fw {
namespace {

std::vector<std::string> as_list(const std::set<std::string>& names) { return {names.begin(), names.end()}; }

// Of the first job that holds it.
auto holder_cell(std::string GpuHolder::* text) {
  return
      [text](const GpuNow& gpu) { return gpu.holders.empty() ? std::string() : gpu.holders.front().*text; };
}

std::vector<SheetColumn<GpuNow>> gpu_columns() {
  using G = const GpuNow&;
  return {{{"gpu"}, [](G gpu) { return gpu_display_name(gpu.labels); }},
          {{"uuid"}, &GpuNow::uuid},
          {{"name"}, &GpuNow::name},
          {{"state"}, [](G gpu) { return gpu.state_name(); }},
          {{"job"}, holder_cell(&GpuHolder::job)},
          {{"user"}, holder_cell(&GpuHolder::user)},
          {{"holders"}, [](G gpu) { return figure(gpu.holders.size()); }},
          {{"since"}, [](G gpu) { return Instant{gpu.since}; }},
          {{"reason"}, &GpuNow::reason}};
}

Sheet totals_sheet(const NowTotals& totals) {
  std::vector<std::pair<std::string, Cell>> cells = {{"nodes", figure(totals.nodes)},
                                                     {"gpus", figure(totals.gpus)}};
  for (std::size_t i = 0; i < NodeNow::kStateNames.size(); ++i)
    cells.emplace_back(NodeNow::kStateNames[i], figure(totals.nodes_by_state[i]));
  for (std::size_t i = 0; i < GpuNow::kStateNames.size(); ++i)
    cells.emplace_back(GpuNow::kStateNames[i], figure(totals.gpus_by_state[i]));
  cells.emplace_back("free_on_drained_nodes", figure(totals.free_on_drained_nodes));
  return record_of("totals", cells);
}

// A row for each GPU, and one for a node that has none.
std::string now_csv(const ClusterNow& cluster) {
  const auto columns = gpu_columns();
  Sheet sheet = sheet_of<GpuNow>("", {}, columns);
  sheet.headings.insert(sheet.headings.begin(), {{"node"}, {"node_state"}, {"last_seen"}});
  for (const NodeNow& node : cluster.nodes) {
    auto rows = sheet_of("", node.gpus, columns).rows;
    if (rows.empty()) rows.emplace_back(columns.size());
    for (std::vector<Cell>& row : rows) {
      row.insert(row.begin(), {node.name, node.state_name(), Instant{node.last_seen}});
      sheet.rows.push_back(std::move(row));
    }
  }
  return sheet_csv(sheet);
}

}  // namespace

std::string now_json(const ClusterNow& cluster) {
  using N = const NodeNow&;
  const auto columns = gpu_columns();
  const NowTotals totals = total_up(cluster.nodes);
  return sheets_json(
      {record_of("", {{"time", Instant{cluster.time}},
                      {"headline", now_headline(cluster, totals)},
                      {"notes", cluster.notes},
                      {"simulated", boolean(cluster.is_simulated)},
                      {"partitions", as_list(cluster.partitions)},
                      {"models", as_list(cluster.models)},
                      {"users", as_list(cluster.users)}}),
       totals_sheet(totals), concerns_sheet(concerns_among(cluster.nodes, cluster.time), cluster.time),
       alerts_sheet(cluster.alerts, cluster.time),
       sheet_of<NodeNow>("nodes", cluster.nodes,
                         {{{"node"}, &NodeNow::name},
                          {{"state"}, [](N node) { return node.state_name(); }},
                          {{"last_seen"}, [](N node) { return Instant{node.last_seen}; }},
                          {{"reason"}, &NodeNow::reason},
                          {{"partitions"}, [](N node) { return as_list(node.partitions); }},
                          {{"gpus"}, [&](N node) { return nested(sheet_of("", node.gpus, columns)); }}})});
}

Answer now_answer(const ClusterNow& cluster, const Terminal& terminal) {
  return {.text = [&cluster, terminal] { return now_text(cluster, terminal); },
          .json = [&cluster] { return now_json(cluster); },
          .csv = [&cluster] { return now_csv(cluster); },
          .csv_notes = cluster.notes};
}

}  // namespace fw
