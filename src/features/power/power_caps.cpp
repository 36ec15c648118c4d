#include "features/power/power_caps.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>

#include "analysis/series/energy.h"
#include "analysis/series/statistics.h"
#include "core/base/text.h"
#include "core/job/command_line.h"
#include "features/audit/audit.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/clock.h"

namespace fw {
namespace {

using Gpus = std::vector<PowerControl*>;

std::string journal_in(const std::string& folder) { return folder + "/power-caps"; }

Result<void> check_cap(const PowerLimit& limit, std::optional<double> watts) {
  if (!limit.cap || !limit.least || !limit.most || !watts)
    return fail("GPU {} does not tell its power limits, so it cannot be capped", limit.gpu);
  // To AMD's driver, 0 means the default.
  if (*watts <= 0 || *watts < *limit.least || *watts > *limit.most)
    return misuse("GPU {} takes a cap from {:g} to {:g} W, not {:g}", limit.gpu, *limit.least, *limit.most,
                  *watts);
  return {};
}

Result<void> set_caps(const Gpus& gpus, std::optional<double> watts) {
  for (PowerControl* gpu : gpus) {
    if (auto done = gpu->set_cap(watts ? *watts : *gpu->limit().usual); !done) return done;
  }
  return {};
}

std::vector<double> usual_caps(const Gpus& gpus) {
  constexpr int kSteps = 4;
  double high = INFINITY, low = 0;
  for (const PowerControl* gpu : gpus) {
    const PowerLimit limit = gpu->limit();
    high = std::min(high, limit.usual.value_or(limit.most.value_or(0)));
    low = std::max(low, limit.least.value_or(0));
  }
  low = std::max(low, high / 2);
  std::vector<double> caps = {high};
  for (int step = 1; step <= kSteps; ++step)
    caps.push_back(std::min(high, std::ceil(high - (high - low) * step / kSteps)));
  return caps;
}

Result<SweepPoint> run_once(const Gpus& gpus, const PowerCaps::SweepPlan& plan) {
  constexpr Millis kInterval = 200;
  std::vector<Points> counters(gpus.size()), powers(gpus.size());
  const auto sample = [&] {
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      if (const auto joules = gpus[i]->joules())
        counters[i].push_back({time_since_boot(), *joules, kInterval});
      if (const auto watts = gpus[i]->limit().draw)
        powers[i].push_back({time_since_boot(), *watts, kInterval});
    }
  };
  sample();
  TimeRange time{time_since_boot()};
  const auto run = run_as(plan.account, plan.command, plan.output_to_stderr, kInterval, sample);
  time.end = time_since_boot();
  sample();
  if (!run) return run.error();
  if (run->was_interrupted) return fail("it was interrupted");
  if (run->wait_status != 0)
    return WIFEXITED(run->wait_status)
               ? fail("the command ended with status {}", WEXITSTATUS(run->wait_status))
               : fail("signal {} ended the command", WTERMSIG(run->wait_status));
  SweepPoint point{0, to_seconds(time.length()), 0};
  for (std::size_t i = 0; i < gpus.size() && point.joules; ++i) {
    const auto energy = energy_over(counters[i], powers[i], time);
    point.joules =
        energy && !energy->is_partial ? std::optional(*point.joules + energy->joules) : std::nullopt;
  }
  return point;
}

Result<SweepPoint> run_at(const Gpus& gpus, double cap, const PowerCaps::SweepPlan& plan) {
  if (auto capped = set_caps(gpus, cap); !capped) return capped.error();
  std::vector<double> seconds, joules;
  for (std::int64_t turn = 0; turn < plan.repeats; ++turn) {
    plan.on_message(fmt::format("running at {:g} W", cap));
    const auto point = run_once(gpus, plan);
    if (!point) return fail("at {:g} W, {}", cap, point.error().message);
    seconds.push_back(point->seconds);
    if (point->joules) joules.push_back(*point->joules);
  }
  return SweepPoint{cap, *median(seconds), median(joules)};
}

}  // namespace

bool PowerCaps::has_something_to_restore(const std::string& state_folder) {
  return path_exists(journal_in(state_folder));
}

Result<PowerCaps> PowerCaps::open(const std::string& state_folder, const PowerControls& all,
                                  std::vector<std::string>& restored) {
  const auto folder = make_trusted_folder(state_folder, S_IRWXU);
  if (!folder)
    return fail("{}. Changing a cap needs root, and a folder in which to note the old one",
                folder.error().message);
  auto lock = lock_file(*folder + "/power.lock");
  if (!lock) return fail("another flopwatch power is at work: {}", lock.error().message);
  PowerCaps caps(*folder, std::move(*lock), all);
  auto undone = caps.restore();
  if (!undone) return undone.error();
  restored = std::move(*undone);
  return caps;
}

Result<void> PowerCaps::remember(const Gpus& gpus) {
  std::string lines;
  for (const PowerControl* gpu : gpus) {
    const PowerLimit limit = gpu->limit();
    if (!limit.cap) return fail("GPU {} does not tell its cap", limit.gpu);
    lines += fmt::format("{} {}\n", *limit.cap, limit.id);
  }
  const auto written = replace_file(journal_in(folder_), lines, Durability::kSynced);
  return written ? Result<void>() : written.error();
}

Result<std::vector<std::string>> PowerCaps::restore() {
  std::vector<std::string> restored, problems;
  const std::string path = journal_in(folder_);
  if (!path_exists(path)) return restored;
  const auto journal = read_trusted_file(path);
  if (!journal) return journal.error();
  for (const std::string_view line : split(*journal, '\n')) {
    const auto cells = words(line);
    const auto watts = cells.size() == 2 ? parse_number(cells[0]) : std::nullopt;
    // A GPU that is gone comes back by a reset, which clears its cap.
    for (const auto& gpu : *all_) {
      const PowerLimit limit = gpu->limit();
      if (!watts || limit.id != cells[1] || limit.cap == watts) continue;
      const auto done = gpu->set_cap(*watts);
      (done ? restored : problems)
          .push_back(done ? fmt::format("GPU {} is back at {:g} W", limit.gpu, *watts)
                          : done.error().message);
    }
  }
  if (!problems.empty())
    return fail("a cap could not be restored, and the next flopwatch power tries again: {}",
                join(problems, "; "));
  return ::unlink(path.c_str()) == 0 ? Result(std::move(restored)) : system_error("remove", path);
}

Result<void> PowerCaps::set(const Gpus& gpus, std::optional<double> watts) {
  std::vector<std::string> names;
  for (const PowerControl* gpu : gpus) {
    const PowerLimit limit = gpu->limit();
    if (auto checked = check_cap(limit, watts ? watts : limit.usual); !checked) return checked;
    names.push_back(limit.gpu);
  }
  auto done =
      write_audit(folder_ + "/audit.jsonl", wall_time(), "power_cap",
                  {{"gpus", join(names, ",")}, {"watts", watts ? fmt::format("{:g}", *watts) : "default"}});
  if (done) done = remember(gpus);
  if (done) done = set_caps(gpus, watts);
  if (done)
    return ::unlink(journal_in(folder_).c_str()) == 0 ? done : system_error("remove", journal_in(folder_));
  const auto undone = restore();
  return undone ? done : undone.error();
}

std::vector<std::string> PowerCaps::keep(const Gpus& gpus) {
  std::vector<std::string> told;
  for (PowerControl* gpu : gpus) {
    const PowerLimit limit = gpu->limit();
    if (limit.cap == limit.usual || !gpu->forgets_cap()) continue;
    auto done = write_audit(folder_ + "/audit.jsonl", wall_time(), "persistence_mode", {{"gpus", limit.gpu}});
    if (done) done = gpu->turn_on_persistence();
    told.push_back(
        done ? fmt::format(
                   "GPU {}: persistence mode is now on, since the cap would go with the GPU's last user",
                   limit.gpu)
             : fmt::format("warning: GPU {} will lose its cap with its last user, since persistence mode "
                           "could not be turned on: {}. Start nvidia-persistenced, and set the cap again",
                           limit.gpu, done.error().message));
  }
  return told;
}

Result<Sweep> PowerCaps::sweep(const Gpus& gpus, SweepPlan plan) {
  if (plan.caps.empty()) plan.caps = usual_caps(gpus);
  std::sort(plan.caps.rbegin(), plan.caps.rend());
  plan.caps.erase(std::unique(plan.caps.begin(), plan.caps.end()), plan.caps.end());
  for (const PowerControl* gpu : gpus) {
    const PowerLimit limit = gpu->limit();
    if (gpu->has_processes())
      return fail("GPU {} is in use, and a cap would slow that work. --gpus chooses others", limit.gpu);
    for (const double cap : plan.caps) {
      if (auto checked = check_cap(limit, cap); !checked) return checked.error();
    }
  }
  if (auto kept = remember(gpus); !kept) return kept.error();
  Sweep sweep{masked_command(plan.command), gpus.size()};
  for (const double cap : plan.caps) {
    const auto point = run_at(gpus, cap, plan);
    if (!point) sweep.stopped = point.error().message;
    if (!point) break;
    sweep.points.push_back(*point);
  }
  const auto undone = restore();
  return undone ? Result(std::move(sweep)) : undone.error();
}

Result<std::optional<Account>> account_for_sweep(const Environment& environment, const std::string& named) {
  if (::geteuid() != 0)
    return named.empty() ? Result(std::optional<Account>()) : misuse("only root may give --user");
  const bool is_sudo = environment.integer("SUDO_UID") > 0;
  if (is_sudo && !named.empty())
    return misuse("under sudo the command runs as you, so --user cannot be given");
  const auto account =
      is_sudo || !named.empty() ? find_account(is_sudo ? environment.text("SUDO_UID") : named) : Account();
  if (!account) return account.error();
  if (account->uid == 0)
    return misuse("the command never runs as root. Start this through sudo, or give --user NAME");
  return std::optional(*account);
}

}  // namespace fw
