#include "sources/python/exits/exit_watch.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "formats/output/error_signs.h"
#include "formats/output/raised_exception.h"
#include "os/files/kernel_file.h"
#include "os/process/clock.h"

namespace fw {
namespace {

bool is_a_rank(const JobMember& member) { return member.part && member.part->role == ThreadRole::kMain; }

// The last field of its stat, which can be read until its parent has waited for it.
std::optional<ProgramError> exit_of(pid_t pid) {
  constexpr std::size_t kFieldsAfterName = 50;
  const std::string stat = read_or_empty(fmt::format("/proc/{}/stat", pid));
  const std::vector<std::string_view> fields = words(std::string_view(stat).substr(stat.rfind(')') + 1));
  if (fields.size() < kFieldsAfterName || fields[0] == "T" || fields[0] == "t") return std::nullopt;
  const int status = static_cast<int>(parse_integer(fields[kFieldsAfterName - 1]).value_or(0));
  if (status == 0) return std::nullopt;
  ProgramError exit = WIFSIGNALED(status)
                          ? death_by_signal(WTERMSIG(status), "")
                          : ProgramError{.kind = CrashKind::kChildFailed, .exit_code = WEXITSTATUS(status)};
  exit.is_fatal = true;
  return exit;
}

}  // namespace

bool can_end_job(const JobMember& member) {
  return is_a_rank(member) || member.has_ranks || member.ranks_started > 0 ||
         member.origin == Origin::kLauncher || !member.parent;
}

void ExitWatch::add(const JobMember& member, ProgramError error) {
  if (!error.rank && is_a_rank(member) && (has_several_ranks_ || member.variables.names_rank()))
    error.rank = member.part->rank;
  error.time = wall_time();
  if (cause_) {
    fold_error(*cause_, std::move(error));
  } else {
    cause_ = std::move(error);
    first_error_ = time_since_boot();
  }
}

void ExitWatch::look(pid_t pid, const JobMember& member, PythonProcess& process, const CodeFrame* outermost) {
  has_several_ranks_ |= is_a_rank(member) && member.part->rank != 0;
  // The job has started again, or gone on to its next program.
  if (is_a_rank(member) && member.found > first_error_) cause_.reset();
  const bool runs_its_program =
      outermost && is_one_of(outermost->function, {"<module>", "_run_module_as_main"});
  if (runs_its_program || !can_end_job(member) || told_.contains(pid)) return;
  const std::vector<RaisedException> chain = process.read_uncaught();
  auto error = chain.empty() ? std::nullopt : error_of_chain(chain);
  if (!error) return;
  told_.insert(pid);
  note_end();
  add(member, std::move(*error));
}

void ExitWatch::forget(pid_t pid, const JobMember& member) {
  const bool has_told = told_.erase(pid) > 0;
  // The command's own status is known anyway.
  if (!is_a_rank(member) || !has_several_ranks_) return;
  note_end();
  if (auto exit = has_told ? std::nullopt : exit_of(pid)) add(member, std::move(*exit));
}

// A job whose ranks come and go all the time must not keep the sampler in a hurry.
void ExitWatch::note_end() {
  last_end_ = time_since_boot();
  if (!first_end_ || *last_end_ - *first_end_ > 5 * kMinute) first_end_ = last_end_;
}

bool ExitWatch::is_urgent() const {
  const Millis now = time_since_boot();
  return last_end_ && now - *last_end_ < 3 * kSecond && now - *first_end_ < 10 * kSecond;
}

}  // namespace fw
