#include "record/run/helper_process.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <system_error>
#include <thread>

#include "record/run/memory_opener.h"
#include "record/run/recorder.h"
#include "record/run/signal_witness.h"

namespace fw {
namespace {

// Nobody waits for a recorder past the supervisor's limit, and a hung store must not keep it for ever.
constexpr Millis kAfterlife = 2 * kMinute;

void become_helper(const Channel& control, const Channel& witness, const Channel& opener) {
  ::prctl(PR_SET_NAME, "flopwatch-rec");
  // A pipe's reader waits for every writer, and a vendor library may print.
  close_descriptors_except({control.fd(), witness.fd(), opener.fd()});
  for (int standard = 0; standard < 3; ++standard) ::open("/dev/null", O_RDWR);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);  // A crash must not leave a core among the job's files.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;  // We keep each process's files open.
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  ::mallopt(M_ARENA_MAX, 1);  // Each arena takes 64 MiB of any limit on address space.
}

void witness_in_background(Channel& supervisor) {
  try {
    std::thread([&supervisor] {
      serve_as_witness(supervisor);
      sleep_for(kAfterlife);
      ::_exit(1);
    }).detach();
  } catch (const std::system_error&) {
    supervisor.close();
  }
}

JobLink link_to(Channel& supervisor, Channel& opener) {
  const auto wait = [&supervisor](Millis time) -> Result<std::optional<Ending>> {
    const auto ending = supervisor.receive_ending(time);
    if (!ending && !supervisor.is_open()) return fail("the supervisor was killed");
    return ending;
  };
  const auto print = [&supervisor](std::string_view text) {
    for (; !text.empty(); text.remove_prefix(std::min(text.size(), Channel::kMessageSize)))
      supervisor.send(text.substr(0, Channel::kMessageSize), kSecond);
  };
  return {wait, print, [&supervisor](const std::string& /*id*/) { supervisor.send(kRecorderReady); },
          open_through(opener)};
}

template <class Work>
HelperProcess start(Work work) {
  auto [control, helper_control] = Channel::make_pair();
  auto [witness, helper_witness] = Channel::make_pair();
  auto [opener, helper_opener] = Channel::make_pair();
  if (!helper_control.is_open() || !helper_witness.is_open()) return {};
  const pid_t pid = ::fork();
  if (pid < 0) return {};
  if (pid > 0) return {pid, std::move(control), std::move(witness), std::move(opener)};
  become_helper(helper_control, helper_witness, helper_opener);
  work(helper_control, helper_witness, helper_opener);
  ::_exit(0);  // Without destructors: a thread may be stuck in a driver.
}

}  // namespace

HelperProcess HelperProcess::start_recorder(const RunPlan& plan, std::optional<int> crash_signal) {
  return start([&](Channel& supervisor, Channel& questions, Channel& opener) {
    witness_in_background(questions);
    record_job(plan, link_to(supervisor, opener), crash_signal);
  });
}

HelperProcess HelperProcess::start_witness() {
  HelperProcess helper = start(
      [](Channel& /*supervisor*/, Channel& questions, Channel& /*opener*/) { serve_as_witness(questions); });
  helper.control.close();
  helper.opener.close();
  return helper;
}

}  // namespace fw
