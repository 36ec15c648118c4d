#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/hardware/node_status.h"
#include "formats/slurm/sinfo.h"

namespace fw {

struct GpuNow {
  // From the least to the most urgent.
  enum class State : std::uint8_t { kFree, kWorking, kIdle, kUnknown, kSick };
  static constexpr std::array<const char*, 5> kStateNames = {"free", "working", "idle", "unknown", "sick"};

  Labels labels;  // Empty for one that only Slurm knows of.
  std::string uuid, name;
  State state = State::kUnknown;
  std::optional<Millis> since;
  std::string reason;              // Why it is sick or unknown.
  std::vector<GpuHolder> holders;  // On a silent node, the last that are known.

  const char* state_name() const { return kStateNames[static_cast<std::size_t>(state)]; }
};

struct NodeNow {
  enum class State : std::uint8_t { kUp, kDrained, kSilent };
  static constexpr std::array<const char*, 3> kStateNames = {"up", "drained", "silent"};

  std::string name;
  State state = State::kSilent;
  std::optional<Millis> last_seen;
  std::string reason;  // Why it is drained or silent.
  std::set<std::string> partitions;
  std::vector<GpuNow> gpus;

  const char* state_name() const { return kStateNames[static_cast<std::size_t>(state)]; }
};

// All that is known of one node.
struct NodeEvidence {
  std::string name;
  const NodeStatus* status = nullptr;  // Null if it has never had an agent.
  const SinfoNode* slurm = nullptr;    // Null if Slurm was not heard, or does not know it.
  // From its history.
  Millis repaired = 0;
  bool was_drained = false;
};

NodeNow judge_node(const NodeEvidence& evidence, Millis now);

}  // namespace fw
