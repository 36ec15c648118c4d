#include "features/now/now_text.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "formats/slurm/hostlist.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

using OfGpu = GpuNow::State;
using OfNode = NodeNow::State;

constexpr std::size_t kRowsOfAKind = 4, kNodesWidth = 28;

struct Look {
  const char* glyph;
  Colour colour;
};
// By GpuNow::State. The glyphs tell them apart without colour.
constexpr std::array<Look, 5> kLooks = {{{"·", Colour::kDim},
                                         {"▪", Colour::kGreen},
                                         {"i", Colour::kYellow},
                                         {"?", Colour::kCyan},
                                         {"X", Colour::kBoldRed}}};
constexpr Look kSilentLook{"S", Colour::kBoldRed}, kDrainedLook{"D", Colour::kYellow};

const Look& look_of(OfGpu state) { return kLooks[static_cast<std::size_t>(state)]; }
std::string drawn(const Look& look, const Terminal& terminal) {
  return terminal.paint(look.colour, look.glyph);
}

std::string age_text(std::optional<Millis> since, Millis now) {
  return since ? format_duration(std::max(kSecond, (now - *since) / kSecond * kSecond)) : "";
}

std::string totals_text(const NowTotals& totals, const Terminal& terminal) {
  std::vector<std::string> gpus;
  for (const OfGpu state : {OfGpu::kWorking, OfGpu::kFree, OfGpu::kIdle, OfGpu::kSick, OfGpu::kUnknown}) {
    const bool has_drained = state == OfGpu::kFree && totals.free_on_drained_nodes > 0;
    gpus.push_back(
        fmt::format("{} {} {}{}", drawn(look_of(state), terminal), totals.of(state),
                    GpuNow::kStateNames[static_cast<std::size_t>(state)],
                    has_drained ? fmt::format(" ({} drained)", totals.free_on_drained_nodes) : ""));
  }
  return fmt::format("  {:<11} {}\n  {:<11}   {} up   {} {} drained   {} {} silent\n",
                     counted(totals.gpus, "GPU"), join(gpus, "   "), counted(totals.nodes, "node"),
                     totals.of(OfNode::kUp), drawn(kDrainedLook, terminal), totals.of(OfNode::kDrained),
                     drawn(kSilentLook, terminal), totals.of(OfNode::kSilent));
}

std::string more_text(std::int64_t count, const char* noun, const Terminal& terminal) {
  return count <= 0
             ? ""
             : terminal.wrap(
                   "  ", fmt::format("... and {}. Narrow the view, or use -o json.", counted(count, noun)),
                   Colour::kDim);
}

std::string concerns_text(const ClusterNow& cluster, const Terminal& terminal) {
  std::vector<Concern> concerns = concerns_among(cluster.nodes, cluster.time);
  std::map<std::string, std::size_t> rows;
  const auto left_out =
      std::erase_if(concerns, [&](const Concern& one) { return ++rows[one.state] > kRowsOfAKind; });
  return sheet_text(concerns_sheet(concerns, cluster.time), terminal) +
         more_text(static_cast<std::int64_t>(left_out), "more row", terminal);
}

// Those of one rule and job share a row.
std::string alerts_text(const ClusterNow& cluster, const Terminal& terminal) {
  struct Row {
    const Alert* first;
    std::int64_t others = 0;
  };
  std::vector<Row> rows;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (const Alert& alert : cluster.alerts) {
    const auto [known, is_new] = places.try_emplace({alert.rule, alert.job}, rows.size());
    if (is_new) rows.push_back({&alert});
    rows[known->second].others += is_new ? 0 : 1;
  }
  const std::int64_t left_out = std::ssize(rows) - static_cast<std::int64_t>(2 * kRowsOfAKind);
  if (left_out > 0) rows.resize(2 * kRowsOfAKind);
  using R = const Row&;
  const Sheet sheet = sheet_of<Row>(
      "", rows,
      {{{"", "ALERT"}, [](R row) { return row.first->rule; }},
       {{"", "SEVERITY"}, [](R row) { return std::string(severity_name(row.first->severity)); }},
       {{"", "FOR"}, [&](R row) { return age_text(row.first->start, cluster.time); }},
       {{"", "JOB"}, [](R row) { return row.first->job; }},
       {{"", "WHAT"}, [](R row) {
          return fmt::format("{}{}: {}", row.first->subject(),
                             row.others > 0 ? fmt::format(" and {} more", row.others) : "",
                             row.first->message);
        }}});
  return sheet_text(sheet, terminal) + more_text(left_out, "more alert", terminal);
}

std::string gpu_table(const ClusterNow& cluster, const Terminal& terminal) {
  TextTable table({{"NODE"}, {"GPU"}, {"MODEL"}, {"STATE"}, {"FOR"}, {"JOB"}, {"USER"}});
  for (const NodeNow& node : cluster.nodes) {
    for (const GpuNow& gpu : node.gpus) {
      const GpuHolder holder = gpu.holders.empty() ? GpuHolder() : gpu.holders.front();
      table.add({printable(node.name), printable(gpu_display_name(gpu.labels)),
                 clipped(gpu.name, kNodesWidth), terminal.paint(look_of(gpu.state).colour, gpu.state_name()),
                 age_text(gpu.since, cluster.time),
                 printable(holder.job) +
                     (gpu.holders.size() > 1 ? fmt::format(" +{}", gpu.holders.size() - 1) : ""),
                 printable(holder.user)});
    }
  }
  return table.render(terminal, "  ");
}

const Look& look_of(const NodeNow& node) {
  OfGpu worst = OfGpu::kFree;
  for (const GpuNow& gpu : node.gpus) worst = std::max(worst, gpu.state);
  if (node.state == OfNode::kSilent) return kSilentLook;
  return node.state == OfNode::kDrained && worst != OfGpu::kSick ? kDrainedLook : look_of(worst);
}

std::size_t width_of_names(const ClusterNow& cluster) {
  std::size_t width = 0;
  for (const NodeNow& node : cluster.nodes)
    width = std::max(width, display_width(clipped(node.name, kNodesWidth)));
  return width;
}

// Each node with a mark for each of its GPUs. Empty if that takes too many lines.
std::string gpu_map(const ClusterNow& cluster, const Terminal& terminal) {
  constexpr std::size_t kLines = 24;
  std::size_t widest = 0;
  for (const NodeNow& node : cluster.nodes) widest = std::max(widest, node.gpus.size());
  const std::size_t names = width_of_names(cluster), cell = names + widest + 4,
                    columns = std::max<std::size_t>(1, terminal.width / cell);
  if (cluster.nodes.size() > kLines * columns) return "";
  std::string out;
  for (std::size_t i = 0; i < cluster.nodes.size(); ++i) {
    const NodeNow& node = cluster.nodes[i];
    std::string text = "  " + pad_right(clipped(node.name, kNodesWidth), names + 1);
    for (const GpuNow& gpu : node.gpus) text += drawn(look_of(gpu.state), terminal);
    if (node.state != OfNode::kUp)
      text += drawn(node.state == OfNode::kSilent ? kSilentLook : kDrainedLook, terminal);
    const bool ends_line = (i + 1) % columns == 0 || i + 1 == cluster.nodes.size();
    out += ends_line ? text + "\n" : pad_right(text, cell);
  }
  return out;
}

std::string node_map(const ClusterNow& cluster, const Terminal& terminal) {
  constexpr std::size_t kInAGroup = 16;
  const std::size_t names = width_of_names(cluster),
                    columns =
                        kInAGroup * std::max<std::size_t>(1, (terminal.width - names - 2) / (kInAGroup + 1));
  std::string out =
      terminal.wrap("  ", "One mark a node, for the worst of its GPUs. --node shows them.", Colour::kDim);
  for (std::size_t i = 0; i < cluster.nodes.size(); ++i) {
    if (i % columns == 0) out += "  " + pad_right(clipped(cluster.nodes[i].name, kNodesWidth), names);
    out += (i % kInAGroup == 0 ? " " : "") + drawn(look_of(cluster.nodes[i]), terminal);
    if ((i + 1) % columns == 0 || i + 1 == cluster.nodes.size()) out += "\n";
  }
  return out;
}

}  // namespace

std::string now_headline(const ClusterNow& cluster, const NowTotals& totals) {
  if (!cluster.has_agents) return "No agent has written to the store, so nothing is known of the cluster.";
  if (totals.nodes == 0) return "No GPU passes the filter.";
  if (totals.of(OfNode::kSilent) == totals.nodes)
    return fmt::format("Nothing is known of the GPUs: {} silent. Check the agents and the store.",
                       totals.nodes == 1 ? "the node is" : fmt::format("all {} nodes are", totals.nodes));
  std::vector<std::string> parts;
  for (const auto& [count, noun] : {std::pair(totals.of(OfNode::kSilent), "silent node"),
                                    {totals.of(OfGpu::kSick), "sick GPU"},
                                    {totals.of(OfGpu::kUnknown), "unknown GPU"},
                                    {totals.of(OfGpu::kIdle), "idle GPU"},
                                    {totals.of(OfNode::kDrained), "drained node"},
                                    {std::ssize(cluster.alerts), "firing alert"}}) {
    if (count > 0) parts.push_back(counted(count, noun));
  }
  return parts.empty() ? "Every node is up, no GPU is sick or idle, and no alert is firing."
                       : join(parts, ", ") + ".";
}

Sheet concerns_sheet(const std::vector<Concern>& concerns, Millis now) {
  using C = const Concern&;
  const auto place = [](C one) {
    if (one.nodes.size() == 1) return one.nodes[0] + (one.gpus.size() == 1 ? " GPU " + one.gpus[0] : "");
    const std::string nodes = compress_hostlist(one.nodes);
    return nodes.empty() || nodes.size() > kNodesWidth
               ? fmt::format("{} and {} more", one.nodes[0], one.nodes.size() - 1)
               : nodes;
  };
  return sheet_of<Concern>("concerns", concerns,
                           {{{"state", "STATE"}, &Concern::state},
                            {{"nodes"}, &Concern::nodes},
                            {{"place", "WHERE"}, place},
                            {{"gpus", "GPUS", Unit::kCount}, [](C one) { return figure(one.gpu_count); }},
                            {{"since"}, [](C one) { return Instant{one.since}; }},
                            {{"", "FOR"}, [&](C one) { return age_text(one.since, now); }},
                            {{"job", "JOB"}, &Concern::job},
                            {{"user", "USER"}, &Concern::user},
                            {{"reason", "WHY"}, &Concern::reason}});
}

std::string now_text(const ClusterNow& cluster, const Terminal& terminal) {
  const NowTotals totals = total_up(cluster.nodes);
  const bool is_urgent = totals.of(OfNode::kSilent) + totals.of(OfGpu::kSick) > 0;
  std::string head = terminal.wrap(format_local_time(cluster.time) + "  ", now_headline(cluster, totals),
                                   is_urgent ? Colour::kBoldRed : Colour::kBold);
  for (const std::string& note : cluster.notes) head += terminal.wrap("  ", note, Colour::kYellow);
  if (cluster.is_simulated)
    head += terminal.wrap("  ", "SIMULATED DATA is among these figures.", Colour::kYellow);
  if (cluster.nodes.empty()) return head;
  const bool fits_a_table =
      totals.gpus > 0 && (cluster.nodes.size() == 1 || std::cmp_less_equal(totals.gpus, kRowsOnAScreen));
  const std::string gpus = fits_a_table ? gpu_table(cluster, terminal) : gpu_map(cluster, terminal);
  return stack({head + totals_text(totals, terminal), concerns_text(cluster, terminal),
                alerts_text(cluster, terminal), gpus.empty() ? node_map(cluster, terminal) : gpus});
}

}  // namespace fw
