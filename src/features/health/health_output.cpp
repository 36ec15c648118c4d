#include "features/health/health_output.h"

#include <algorithm>

#include "core/base/text.h"
#include "features/alerts/alerts_output.h"
#include "render/report/report_checks.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

Sheet events_sheet(const std::string& key, const std::vector<NodeEvent>& events) {
  using E = const NodeEvent&;
  return sheet_of<NodeEvent>(
      key, events,
      {{{"node", "NODE"}, &NodeEvent::node},
       {{"time", "WHEN"}, [](E event) { return Instant{event.time}; }},
       {{"kind", "KIND"}, &NodeEvent::kind},
       {{"gpu", "GPU"}, &NodeEvent::gpu},
       {{"code"}, [](E event) { return figure(event.code); }},
       {{"class"}, [](E event) { return std::string(fault_class_name(event.fault_class)); }},
       {{"job", "JOB"}, &NodeEvent::job},
       {{"user"}, &NodeEvent::user},
       {{"text", "EVIDENCE"}, &NodeEvent::text}});
}

Sheet nodes_sheet(const std::string& key, const std::vector<NodeHistory>& nodes) {
  using N = const NodeHistory&;
  return sheet_of<NodeHistory>(
      key, nodes,
      {{{"node"}, &NodeHistory::node},
       {{"status"},
        [](N node) { return node.is_drained         ? "drained"
                            : node.evidence.empty() ? "clear"
                                                    : "suspect"; }},
       {{"last"},
        [](N node) {
          return Instant{node.evidence.empty() ? std::nullopt : std::optional(node.evidence.back().time)};
        }},
       {{"kinds"},
        [](N node) {
          std::set<std::string> kinds;
          for (const NodeEvent& event : node.evidence) kinds.insert(event.kind);
          return std::vector<std::string>(kinds.begin(), kinds.end());
        }},
       {{"worst"}, [](N node) { return node.evidence.empty() ? "" : node.worst().text; }},
       {{"evidence"}, [](N node) { return nested(events_sheet("", node.evidence)); }}});
}

Sheet users_sheet(const std::vector<UserXids>& users) {
  using U = const UserXids&;
  return sheet_of<UserXids>(
      "users", users,
      {{{"user", "USER"}, &UserXids::user},
       {{"xids", "XIDS", Unit::kCount}, [](U user) { return figure(user.count); }},
       {{"jobs", "JOBS", Unit::kCount}, [](U user) { return figure(user.jobs.size()); }},
       {{"last", "LAST"}, [](U user) { return Instant{user.last}; }},
       {{"codes", "CODES"}, [](U user) {
          std::vector<std::string> codes;
          codes.reserve(user.codes.size());
          for (const std::int64_t code : user.codes) codes.push_back(std::to_string(code));
          return codes;
        }}});
}

std::vector<NodeEvent> worst_and_latest(const NodeHistory& node) {
  constexpr std::ptrdiff_t kOfEachNode = 5;
  const auto first = node.evidence.end() - std::min(kOfEachNode, std::ssize(node.evidence));
  std::vector<NodeEvent> shown(first, node.evidence.end());
  if (&node.worst() < &*first) shown.front() = node.worst();
  return shown;
}

std::vector<NodeHistory> only_suspects(std::vector<NodeHistory> nodes) {
  std::erase_if(nodes, [](const NodeHistory& node) { return node.evidence.empty(); });
  return nodes;
}

}  // namespace

Answer health_answer(const std::string& node, const HealthChecks& checks,
                     const std::vector<std::string>& actions, const Terminal& terminal, bool all_rows) {
  using Status = HealthCheck::Status;
  constexpr std::size_t kFewChecks = 40;
  const auto count = [&](Status status) { return std::ranges::count(checks, status, &HealthCheck::status); };
  const bool is_hardware = std::ranges::any_of(checks, &HealthCheck::is_hardware);
  const bool has_failed = std::ranges::any_of(checks, &HealthCheck::is_tool_failure);
  const auto faults = count(Status::kFault), warnings = count(Status::kWarning),
             unknown = count(Status::kUnknown);
  const char* status = faults > 0                              ? "fault"
                       : warnings > 0                          ? "warning"
                       : has_failed || count(Status::kOk) == 0 ? "unknown"
                                                               : "ok";
  std::vector<std::string> parts;
  if (faults > 0)
    parts.push_back(counted(faults, "fault") + (is_hardware ? ", and the hardware is to blame"
                                                            : ", but none that is surely the hardware's"));
  if (warnings > 0) parts.push_back(counted(warnings, "warning"));
  parts.push_back(counted(count(Status::kOk), "check") + " passed");
  if (unknown > 0) parts.push_back(fmt::format("{} could not be judged", unknown));
  HealthChecks shown = checks;
  std::ranges::stable_sort(shown, std::ranges::greater(), &HealthCheck::status);
  if (!all_rows && shown.size() > kFewChecks)
    std::erase_if(shown, [](const HealthCheck& check) { return check.status == Status::kOk; });
  std::string actions_text;
  for (const std::string& action : actions) actions_text += terminal.wrap("  ", action);
  const std::string title = terminal.wrap("", fmt::format("{}: {}.", node, join(parts, "; ")),
                                          faults > 0 ? Colour::kBoldRed : Colour::kBold);
  return {
      {record_of(
           "",
           {{"node", node}, {"status", status}, {"hardware", boolean(is_hardware)}, {"actions", actions}}),
       checks_sheet(checks)},
      stack({title, sheet_text(checks_sheet(shown), terminal), actions_text})};
}

Answer suspects_answer(const Suspects& suspects, const std::string& hostlist, const Terminal& terminal) {
  const std::vector<NodeHistory> nodes = only_suspects(suspects.nodes);
  std::vector<NodeEvent> evidence;
  std::int64_t left_out = 0;
  for (const NodeHistory& node : nodes) {
    const std::vector<NodeEvent> shown = worst_and_latest(node);
    evidence.insert(evidence.end(), shown.begin(), shown.end());
    left_out += std::ssize(node.evidence) - std::ssize(shown);
  }
  const std::string since = format_local_time(suspects.range.start);
  const Sheet users = users_sheet(suspects.users);
  const std::string text = stack(
      {terminal.paint(Colour::kBold, fmt::format("{} since {}",
                                                 nodes.empty() ? "No suspect node"
                                                               : counted(std::ssize(nodes), "suspect node"),
                                                 since)) +
           "\n",
       sheet_text(events_sheet("", evidence), terminal) +
           (left_out == 0
                ? ""
                : terminal.wrap(
                      "  ", fmt::format("... and {}. -o json shows all.", counted(left_out, "earlier event")),
                      Colour::kDim)),
       nodes.empty() ? "" : fmt::format("  To avoid them: sbatch --exclude={}\n", printable(hostlist)),
       users.rows.empty() ? ""
                          : terminal.paint(Colour::kBold, "Xids that users' programs caused") + "\n" +
                                sheet_text(users, terminal)});
  return {{record_of("", {{"start", Instant{suspects.range.start}}, {"hostlist", hostlist}}),
           nodes_sheet("suspects", nodes), users},
          text};
}

Answer baseline_answer(const BaselineVerdict& verdict, const Terminal& terminal, bool all_rows) {
  constexpr std::size_t kFewResults = 24;
  using J = const JudgedResult&;
  std::vector<SheetColumn<JudgedResult>> columns = {{{"status", "STATUS"}, &JudgedResult::status}};
  for (const SheetColumn<Benchmark>& column : benchmark_columns())
    columns.push_back({column.heading, [cell = column.cell](J one) { return cell(one.result); }});
  columns.push_back(
      {{"peer_median", "PEERS"}, [](J one) { return score_of(one.peer_median, one.result.unit); }});
  columns.push_back(
      {{"baseline", "BASELINE"}, [](J one) { return score_of(one.baseline, one.result.unit); }});
  columns.push_back({{"", "NOTE"}, [](J one) { return one.result.reason; }});
  std::vector<JudgedResult> shown = verdict.results;
  const auto is_sound = [](J one) { return is_one_of(one.status, {"ok", "not_compared"}); };
  if (!all_rows && shown.size() > kFewResults) std::erase_if(shown, is_sound);
  std::ranges::stable_sort(shown, [](J a, J b) { return a.status > b.status; });
  using B = const BlamedNode&;
  const Sheet nodes =
      sheet_of<BlamedNode>("nodes", verdict.nodes,
                           {{{"node", "NODE"}, &BlamedNode::node},
                            {{"kind", "BENCHMARK"}, &BlamedNode::kind},
                            {{"name", "TEST"}, &BlamedNode::name},
                            {{"score", "SCORE"}, [](B one) { return score_of(one.score, one.unit); }},
                            {{"usual"}, [](B one) { return figure(one.usual); }},
                            {{"unit"}, &BlamedNode::unit},
                            {{"reason", "WHY"}, &BlamedNode::reason}});
  std::map<std::string, std::int64_t> counts;
  for (const JudgedResult& one : verdict.results) ++counts[one.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(status == "slow_pair" ? counted(count, "slow pair")
                                          : fmt::format("{} {}", count, replace_all(status, "_", " ")));
  const std::string title =
      fmt::format("{}: {}. {}", counted(std::ssize(verdict.results), "result"), join(parts, ", "),
                  verdict.nodes.empty() ? "No node is to blame." : "These nodes fall short:");
  return {{sheet_of("results", verdict.results, columns), nodes},
          stack({terminal.wrap("", title, Colour::kBold), sheet_text(nodes, terminal),
                 sheet_text(sheet_of("", shown, columns), terminal),
                 shown.size() < verdict.results.size()
                     ? terminal.wrap("  ", "--all shows the sound ones too.", Colour::kDim)
                     : ""})};
}

std::string cluster_health_json(const ClusterHealth& health) {
  Sheet nodes = nodes_sheet("nodes", health.suspects.nodes);
  nodes.append_columns(sheet_of<NodeHistory>(
      "", health.suspects.nodes,
      {{{"history"}, [](const NodeHistory& node) { return nested(events_sheet("", node.events)); }}}));
  return sheets_json({record_of("", {{"start", Instant{health.suspects.range.start}},
                                     {"end", Instant{health.now}},
                                     {"problems", health.problems}}),
                      nodes, alerts_sheet(health.alerts, health.now), users_sheet(health.suspects.users)});
}

}  // namespace fw
