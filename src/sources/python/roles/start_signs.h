#pragma once

#include <optional>
#include <string_view>

// What the way in which a Python process was started says of its part in the job.
namespace fw {

enum class Origin {
  kProgram,   // A script or module of any kind.
  kChild,     // A fork, or what multiprocessing starts in place of one.
  kLauncher,  // It only starts ranks.
  kHelper,    // It serves some library, and so do its children.
  kForkServer
};

// From the text of /proc/PID/cmdline.
Origin origin_of(std::string_view command_line);

struct RankVariables {
  std::optional<int> rank;  // As a framework's launcher gives it.
  std::optional<int> task;  // As Slurm or MPI does, where there are several. A task may start many ranks.
  std::optional<int> local, local_size, node;

  bool names_rank() const { return rank || task || local; }
  bool operator==(const RankVariables&) const = default;
};

// From the text of /proc/PID/environ. Nothing else of it is kept.
RankVariables rank_variables(std::string_view environment);

}  // namespace fw
