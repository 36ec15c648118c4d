#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/hardware/node_status.h"
#include "core/hardware/outage.h"
#include "store/store.h"

namespace fw {

// What a node's agent has lately told a store.
struct RecordedNode {
  std::string name;
  Millis last_seen = 0, interval = 0;
  std::optional<Millis> agent_start;
  bool was_stopped = false;  // On purpose.
  std::vector<Outage> outages;
  std::vector<Event> events;
  // Only while the node is being visited.
  std::function<Result<void>(const SeriesSelector&, const SubjectVisitor&)> series;
};

// An agent that has been silent this long belongs to a node that was retired.
inline constexpr Millis kNodeRetiredAfter = kDay;

// The nodes that agents record.
class NodeStore {
 public:
  using Visitor = std::function<void(const RecordedNode&)>;

  virtual ~NodeStore() = default;

  // Each that is not retired, with its events and series from `since` on. One that cannot be read is added to
  // `problems`.
  virtual Result<void> visit_nodes(Millis since, const Visitor& visit,
                                   std::vector<std::string>& problems) = 0;
  // The last that each agent has said, however long ago.
  virtual Result<std::vector<NodeStatus>> statuses(std::vector<std::string>& problems) = 0;
};

}  // namespace fw
