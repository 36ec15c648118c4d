#include "sources/python/job_process.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace fw {
namespace {

// A fork server's children are those of the process that asked for them.
std::shared_ptr<JobMember> make_member(Origin origin, const RankVariables& variables,
                                       std::shared_ptr<JobMember> above, Millis now) {
  if (above && above->origin == Origin::kForkServer) above = above->parent;
  if (above && above->origin == Origin::kHelper) origin = Origin::kHelper;
  if (!above && origin == Origin::kChild) origin = Origin::kProgram;
  auto member = std::make_shared<JobMember>(
      JobMember{.parent = std::move(above), .origin = origin, .variables = variables, .found = now});
  shorten_ancestry(*member);
  return member;
}

// Most programs that are not Python are gone in a moment, and are not worth a search.
Millis time_to_first_search(std::string_view name) {
  constexpr Millis kMoment = 40;
  return name.starts_with("python") ? 0 : kMoment;
}

// libpython is loaded in a program's first moments, or whenever one that embeds it likes.
Millis time_to_next_search(Millis age) {
  constexpr Millis kLoading = 100, kSlowest = kMinute;
  return age < kLoading ? 0 : std::min(3 * age, kSlowest);
}

}  // namespace

PythonRun::PythonRun(pid_t pid, std::shared_ptr<const PythonProgram> found,
                     std::shared_ptr<JobMember> known_as)
    : program(std::move(found)),
      member(std::move(known_as)),
      threads(pid),
      schedstat(fmt::format("/proc/{}/schedstat", pid)) {}

void look_for_python(JobProcess& process, const TaskStat& stat, const JobProcess* parent, Millis now) {
  const Millis not_before = std::exchange(process.last_look, now);
  if (std::exchange(process.image, stat.image) != stat.image) {
    process.image_found = (not_before + now) / 2;
    process.next_search = process.image_found + time_to_first_search(stat.name);
  }
  const bool is_copy = !stat.has_execed && parent && parent->image == stat.image;
  if (is_copy && parent->python) {
    const PythonRun& original = *parent->python;
    process.python = std::make_unique<PythonRun>(
        process.pid, original.program,
        make_member(Origin::kChild, original.member->variables, original.member, now));
    process.python->is_unreadable = original.is_unreadable;
  } else if (!is_copy && now >= process.next_search) {
    process.next_search = now + time_to_next_search(now - process.image_found);
    auto program = find_python(process.pid);
    if (!program) return;
    const std::string folder = fmt::format("/proc/{}/", process.pid);
    const std::string command_line = read_or_empty(folder + "cmdline");
    if (command_line.empty()) return;  // It is still in `exec`.
    const Origin origin = !stat.has_execed && process.above ? Origin::kChild : origin_of(command_line);
    process.python = std::make_unique<PythonRun>(
        process.pid, std::make_shared<PythonProgram>(std::move(*program)),
        make_member(origin, rank_variables(read_or_empty(folder + "environ")), process.above, now));
  }
  if (process.python) process.python->unsampled_since = std::max(process.image_found, not_before - kSecond);
}

}  // namespace fw
