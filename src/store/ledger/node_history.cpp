#include "store/ledger/node_history.h"

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "formats/slurm/hostlist.h"
#include "store/ledger/texts.h"

namespace fw {
namespace {

// The plain list, unless only its ranges fit.
Result<std::string> nodes_text(const std::vector<std::string>& nodes) {
  std::string list = join(nodes, ",");
  if (list.size() > limit::kLedgerText.most) list = compress_hostlist(nodes);
  if (list.size() <= limit::kLedgerText.most) return printable(list);
  return fail("a list of {} has {}", counted(std::ssize(nodes), "node"),
              limit::kLedgerText.refusal().message);
}

std::vector<std::string> nodes_of(std::string_view list) {
  if (auto expanded = contains(list, "[") ? expand_hostlist(list) : Error{}) return std::move(*expanded);
  const auto nodes = list.empty() ? std::vector<std::string_view>() : split(list, ',');
  return {nodes.begin(), nodes.end()};
}

std::string key_of(std::initializer_list<std::string> parts) {
  return fmt::format("{:016x}", stable_hash(join(parts, "\n")));
}

Result<void> add_new(Database& ledger, const char* table, const std::vector<SqlRow>& rows) {
  if (rows.empty()) return {};
  return ledger.transaction([&] {
    return ledger.insert(fmt::format("INSERT {} INTO {}", ledger.is_mysql() ? "IGNORE" : "OR IGNORE", table),
                         rows, "");
  });
}

}  // namespace

Result<void> add_node_events(Database& ledger, const std::vector<NodeEvent>& events) {
  std::vector<SqlRow> rows;
  for (const NodeEvent& event : events) {
    const bool is_finding =
        !event.job.empty() && is_one_of(event.kind, {"ecc", "link", "throttling", "straggler"});
    const SqlValue code = event.code ? SqlValue(std::to_string(*event.code)) : std::nullopt;
    rows.push_back({key_of({event.node, event.gpu, event.kind, code.value_or(""), event.job, event.user,
                            is_finding ? "" : std::to_string(event.time) + event.text}),
                    std::to_string(event.time), ledger_text(event.node), ledger_text(event.gpu),
                    ledger_text(event.kind), code, std::string(fault_class_name(event.fault_class)),
                    ledger_text(event.text), ledger_text(event.job), ledger_text(event.user),
                    ledger_text(event.account)});
  }
  return add_new(ledger, "node_events", rows);
}

Result<std::vector<NodeEvent>> read_node_events(Database& ledger, TimeRange range) {
  std::vector<NodeEvent> events;
  const auto read = ledger.run(
      "SELECT time_ms, node, gpu, kind, code, fault_class, text, job, user_name, account FROM "
      "node_events WHERE time_ms BETWEEN ? AND ? ORDER BY time_ms",
      {std::to_string(range.start), std::to_string(range.end)}, [&](const SqlRow& row) {
        const auto cell = [&](std::size_t i) { return row[i].value_or(""); };
        events.push_back({parse_integer(cell(0)).value_or(0), cell(1), cell(2), cell(3),
                          parse_integer(cell(4)), parse_fault_class(cell(5)), cell(6), cell(7), cell(8),
                          cell(9)});
      });
  return read ? Result(std::move(events)) : read.error();
}

Result<void> add_baselines(Database& ledger, const std::vector<Benchmark>& results) {
  std::vector<SqlRow> rows;
  for (const Benchmark& result : results) {
    const auto nodes = nodes_text(result.nodes);
    if (!nodes) return nodes.error();
    const std::string stored = std::to_string(result.stored);
    rows.push_back({key_of({result.kind, result.name, result.unit, *nodes, stored}), stored,
                    ledger_text(result.kind), ledger_text(result.name), *nodes,
                    fmt::format("{}", result.score.value_or(0)), ledger_text(result.unit),
                    ledger_text(result.label)});
  }
  return add_new(ledger, "baselines", rows);
}

Result<std::vector<Benchmark>> read_baselines(Database& ledger) {
  std::vector<Benchmark> results;
  const auto read =
      ledger.run("SELECT kind, name, unit, score, nodes, time_ms, label FROM baselines ORDER BY time_ms", {},
                 [&](const SqlRow& row) {
                   const auto cell = [&](std::size_t i) { return row[i].value_or(""); };
                   results.push_back({.kind = cell(0),
                                      .name = cell(1),
                                      .unit = cell(2),
                                      .score = parse_number(cell(3)),
                                      .nodes = nodes_of(cell(4)),
                                      .stored = parse_integer(cell(5)).value_or(0),
                                      .label = cell(6)});
                 });
  return read ? Result(std::move(results)) : read.error();
}

}  // namespace fw
