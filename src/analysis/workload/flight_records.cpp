#include "analysis/workload/flight_records.h"

#include <map>

#include "core/base/text.h"

namespace fw {
namespace {

using Ranks = std::set<std::int64_t>;

struct Group {
  Ranks members;
  std::map<std::int64_t, double> waits_in, completed, retired;
  double furthest = -1;
  std::string operation;
  std::map<double, std::string> retired_operations;
};

// "[8, 9]".
void add_members(std::string_view list, Ranks& members) {
  for (std::string_view entry : split(list, ',')) {
    entry = trim(entry.substr(entry.find('[') + 1));
    if (const auto rank = parse_integer(entry.substr(0, entry.find(']')))) members.insert(*rank);
  }
}

std::map<std::string, Group> groups_of(const std::vector<FlightRecord>& records, Ranks& dumped) {
  std::map<std::string, Group> groups;
  std::set<std::string> lists_read;
  for (FlightRecord record : records) {
    const std::int64_t rank = parse_integer(label_value(record.labels, label::kRank)).value_or(0);
    dumped.insert(rank);
    const auto enter = [&](const std::string& name) -> Group& {
      groups[name].members.insert(rank);
      return groups[name];
    };
    for (const auto& [name, list] : record.ranks) {
      Group& group = enter(name);
      if (lists_read.insert(name).second) add_members(list, group.members);
    }
    for (const auto& [name, sequence] : record.completed) enter(name).completed[rank] = sequence;
    for (const auto& [name, sequence] : record.retired) {
      enter(name).retired[rank] = sequence;
      groups[name].retired_operations.try_emplace(sequence, record.operation[name]);
    }
    for (const auto& [name, sequence] : record.waits) {
      Group& group = enter(name);
      group.waits_in[rank] = sequence;
      if (sequence > group.furthest)
        std::tie(group.furthest, group.operation) = std::pair(sequence, record.operation[name]);
    }
  }
  return groups;
}

// Gloo retires a collective that timed out like one that finished. But none finishes without all its members,
// so where most ranks stop at one that the others never issued, they waited in it.
void find_timeout(Group& group) {
  if (!group.waits_in.empty() || group.retired_operations.size() < 2) return;
  const auto& [last, operation] = *group.retired_operations.rbegin();
  std::map<std::int64_t, double> ahead = group.retired;
  std::erase_if(ahead, [furthest = last](const auto& entry) { return entry.second < furthest; });
  if (ahead.size() * 2 < group.retired.size()) return;
  for (const auto& entry : ahead) group.completed.erase(entry.first);
  std::tie(group.waits_in, group.furthest, group.operation) = std::tuple(std::move(ahead), last, operation);
}

}  // namespace

CollectiveStall find_collective_stall(const std::vector<FlightRecord>& records) {
  CollectiveStall stall;
  Ranks dumped, held_up;
  for (auto& [name, group] : groups_of(records, dumped)) {
    find_timeout(group);
    if (group.waits_in.empty()) continue;
    Ranks in_front;
    bool lacks_someone = false;
    for (const std::int64_t rank : group.members) {
      const auto waits = group.waits_in.find(rank), done = group.completed.find(rank);
      if (done != group.completed.end() && done->second >= group.furthest) continue;
      const bool has_arrived = waits != group.waits_in.end() && waits->second == group.furthest;
      (has_arrived ? in_front : dumped.contains(rank) ? stall.behind : stall.no_dump).insert(rank);
      lacks_someone |= !has_arrived;
    }
    if (stall.operation.empty() || lacks_someone) stall.operation = group.operation;
    stall.waiting.insert(in_front.begin(), in_front.end());
    if (lacks_someone) held_up.insert(in_front.begin(), in_front.end());
  }
  // One that is late for one group because another holds it up is not the cause, unless all are in a circle.
  Ranks causes = stall.behind;
  std::erase_if(causes, [&](std::int64_t rank) { return held_up.contains(rank); });
  if (!causes.empty() || !stall.no_dump.empty()) stall.behind = std::move(causes);
  std::erase_if(stall.waiting, [&](std::int64_t rank) { return stall.behind.contains(rank); });
  return stall;
}

}  // namespace fw
