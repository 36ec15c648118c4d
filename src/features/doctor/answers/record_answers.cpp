#include "features/doctor/answers/record_answers.h"

#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>

#include "features/doctor/answers/nvml_call.h"
#include "features/doctor/answers/nvml_survey.h"
#include "features/doctor/answers/nvml_tap.h"
#include "features/doctor/answers/sysfs_tap.h"
#include "os/process/process.h"
#include "os/process/tool.h"
#include "record/sampling/sampler.h"
#include "record/sampling/stop_signals.h"
#include "sources/accelerators/power_control.h"
#include "sources/all_sources.h"
#include "sources/host/node/node_services.h"
#include "sources/host/node/topology.h"

namespace fw {
namespace {

constexpr double kHungSeconds = 2;

std::string answers_header(const AnswerOptions& options) {
  utsname kernel{};
  ::uname(&kernel);
  return fmt::format(R"("program":{},"architecture":{},"host_pids":{},"interval":{})",
                     json_string(options.program_version), json_string(kernel.machine),
                     in_host_pid_namespace(), to_seconds(options.interval));
}

class AnswerRecording {
 public:
  AnswerRecording(const AnswerOptions& options, AnswerFile& file, Fd signals)
      : options_(options), file_(file), signals_(std::move(signals)), sampler_(sources(), clock_) {}

  void sample() {
    constexpr Millis kSlowestStart = 12 * kSecond, kLastPatience = 1550;
    const Millis start = clock_.now(), patience = std::min(options_.interval / 2, kSecond / 2);
    Millis end = start + options_.duration;
    take({start, 0}, patience);
    for (Millis due = start + options_.interval; wait_until(std::min(due, end)) && due < end;) {
      // A driver can take seconds to start, which are not those that were asked for.
      if (!sampler_.all_have_answered() && due - start < kSlowestStart) end = due + options_.duration;
      take({clock_.now(), options_.interval}, patience);
      due = std::max(due + options_.interval, clock_.now());
    }
    take({clock_.now(), options_.interval, Ending{clock_.now()}}, kLastPatience);
  }

  // It comes last, since no driver is as well tested for these questions. A signal does not cut it short:
  // timeout(1) and batch systems send two.
  void survey() {
    constexpr Millis kGlance = 20;
    constexpr double kPatienceSeconds = 10;
    file_.write(file_.now(), R"("mark":"survey")");
    file_.begin_survey();
    const auto running = std::make_shared<std::atomic<int>>();
    const auto begin = [&](std::function<void()> task) {
      ++*running;
      threads_.add([running, work = std::move(task)] {
        work();
        --*running;
      });
    };
    begin([root = options_.host_root] { read_power_controls(root); });
    begin([root = options_.host_root] { read_links(root); });
    if (const auto library = nvml::tapped_library()) {
      for (const nvml::Device device : nvml::recorded_devices())
        begin([file = &file_, library, device] { nvml::survey_device(*file, *library, device); });
    }
    threads_.run_at_once();
    const double start = file_.now();
    while (*running > 0 && file_.now() - std::max(start, file_.last_answer()) < kHungSeconds &&
           file_.now() - start < kPatienceSeconds)
      wait_until(clock_.now() + kGlance);
  }

 private:
  static void read_power_controls(const std::string& host_root) {
    const auto controls = find_power_controls(host_root);
    if (!controls) return;
    for (const auto& control : *controls) {
      control->limit();
      control->joules();
      control->has_processes();
    }
  }

  void take(const SampleRequest& request, Millis patience) {
    Tick tick = sampler_.sample(request, patience);
    add_topology(tick.documents, machine_);
  }

  Sources sources() const {
    Sources all = make_machine_sources(machine_);
    all.push_back(nvml::make_process_listers());
    return all;
  }

  // False at a signal.
  bool wait_until(Millis time) {
    do {
      file_.note_unanswered(kHungSeconds);
      pollfd stop{signals_.get(), POLLIN, 0};
      if (::poll(&stop, 1, static_cast<int>(std::clamp<Millis>(time - clock_.now(), 0, kSecond))) > 0)
        return take_signal(signals_) == 0;
    } while (clock_.now() < time);
    return true;
  }

  const AnswerOptions& options_;
  AnswerFile& file_;
  Fd signals_;
  SteadyWallClock clock_;
  WatchedJob machine_{.tree = {.pid = ::getpid(), .is_member = true},
                      .start = clock_.now(),
                      .node = "node",
                      .host_root = options_.host_root,
                      .gpus = "all",
                      .is_whole_machine = true};
  Sampler sampler_;
  TaskThreads threads_;
};

}  // namespace

Result<AnswerFile::Totals> record_answers(const AnswerOptions& options) {
  Fd signals = open_stop_signals();
  const auto file = AnswerFile::create(options.path, answers_header(options));
  if (!file) return file.error();
  nvml::tap_calls(**file);
  tap_reads(**file, options.host_root, options.environment);
  AnswerRecording recording(options, **file, std::move(signals));
  recording.sample();
  recording.survey();
  auto totals = (*file)->finish();
  stop_tools();
  return totals;
}

}  // namespace fw
