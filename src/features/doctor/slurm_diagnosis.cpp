#include "features/doctor/slurm_diagnosis.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/base/text.h"
#include "features/accounting/slurm_sync.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/service_account.h"
#include "sources/schedulers/slurm/slurm_gpus.h"
#include "sources/schedulers/slurm/slurm_tools.h"
#include "store/folder/folder_store.h"
#include "store/folder/store_marker.h"
#include "store/ledger/ledger.h"
#include "store/ledger/ledger_home.h"

namespace fw {
namespace {

using enum Check::Status;

Check check_site_store(const SlurmSetup& setup) {
  const auto check = [](Check::Status status, std::string detail, std::string fix = "") {
    return Check{"slurm_store", "Slurm 1: store", status, std::move(detail), std::move(fix)};
  };
  if (!path_exists(setup.store))
    return check(kAbsent, fmt::format("The agent's store, {}, does not exist.", setup.store),
                 "Make it as root, on a filesystem that all nodes share, and name it in site_store.");
  const auto trusted = check_trusted_folder(setup.store);
  if (!trusted)
    return check(kFault, fmt::format("The agent will not write there: {}.", trusted.error().message),
                 "Only root or service.user may own or change the store and the folders above it.");
  if (const auto mounted = check_store_is_mounted(setup.store, setup.host_root); !mounted)
    return check(kFault, fmt::format("The agent waits: {}.", mounted.error().message));
  if (::geteuid() == 0 && setup.store_owner.empty() && ::access(setup.store.c_str(), W_OK) != 0 &&
      errno == EACCES)
    return check(kFault,
                 fmt::format("Root may not write to {}, so it is probably squashed there.", setup.store),
                 "Give the store to a service account, and name that in service.user.");
  return check(kOk, fmt::format("Users cannot tamper with {}.", setup.store));
}

// A file that an agent once left is no sign that one should run now.
Check check_agent(const SlurmSetup& setup, bool is_expected) {
  const auto check = [](Check::Status status, std::string detail, std::string fix = "") {
    return Check{"slurm_agent", "Slurm 2: agent", status, std::move(detail), std::move(fix)};
  };
  const auto heartbeat = file_status(setup.heartbeat_file);
  if (!heartbeat)
    return check(kAbsent, "No agent has run on this machine.",
                 "On each compute node: systemctl enable --now flopwatch-agent");
  const Millis silence = std::max<Millis>(0, setup.now - heartbeat->modified);
  if (silence <= 3 * std::max(setup.interval, kSecond)) return check(kOk, "The agent is taking samples.");
  if (!is_expected)
    return check(
        kAbsent,
        fmt::format("No agent runs on this machine. One did until {} ago.", format_duration(silence)),
        "If it should: systemctl status flopwatch-agent");
  return check(kFault, fmt::format("The agent took its last sample {} ago.", format_duration(silence)),
               "Look at: systemctl status flopwatch-agent");
}

// Slurm takes several scripts for a hook, and patterns.
bool runs_flopwatch(std::string_view settings, std::string_view hook) {
  constexpr std::size_t kPlausibleScript = 1 << 20;
  for (const std::string_view line : split(settings, '\n')) {
    const auto parts = words(line);
    if (parts.size() < 3 || parts[0].substr(0, parts[0].find('[')) != hook) continue;
    std::vector<std::string> scripts = {std::string(parts[2])};
    const std::string folder(parts[2].substr(0, parts[2].rfind('/') + 1));
    for (const std::string& name :
         contains(parts[2], "*") ? list_directory(folder).value_or({}) : std::vector<std::string>())
      scripts.push_back(folder + name);
    if (std::any_of(scripts.begin(), scripts.end(), [](const std::string& path) {
          return contains(read_file(path, kPlausibleScript).value_or(path), "flopwatch");
        }))
      return true;
  }
  return false;
}

// Whether the setting, in what `scontrol show config` prints, has that item.
bool lists(std::string_view settings, std::string_view key, std::string_view item) {
  return std::ranges::any_of(split(settings, '\n'), [&](std::string_view line) {
    const auto parts = words(line);
    return parts.size() > 2 && parts[0] == key && std::ranges::count(split(parts[2], ','), item) > 0;
  });
}

Check check_gpu_accounting(std::string_view settings) {
  if (lists(settings, "AccountingStorageTRES", "gres/gpu"))
    return {"slurm_tres", "Slurm: GPU count", kOk, "Slurm counts each job's GPUs."};
  return {"slurm_tres", "Slurm: GPU count", kLimited,
          "Slurm does not count GPUs, so a job that was not recorded has none, and idle cancels nothing.",
          "Add gres/gpu to AccountingStorageTRES."};
}

Check check_gpu_order(const SlurmSetup& setup) {
  const auto check = [](Check::Status status, std::string detail, std::string fix = "") {
    return Check{"slurm_gpus", "Slurm: GPU order", status, std::move(detail), std::move(fix)};
  };
  if (setup.gpu_order != "auto")
    return check(
        kOk, fmt::format("Slurm's numbers are taken in {} order, as agent.gpu_order says.", setup.gpu_order));
  const auto gres = read_node_gres(
      {.named = setup.environment.text("SLURM_CONF"),
       .host_root = setup.host_root,
       .node = setup.node.empty() ? SlurmSite::find(setup.environment, setup.host_root).node : setup.node,
       .may_ask_controller = true});
  const auto order = gres ? slurm_gpu_order(*gres, setup.gpus) : gres.error();
  if (order)
    return check(kOk, fmt::format("By {}, Slurm's GPUs from 0 on are {}.", printable(gres->path),
                                  printable(join(*order, ", "))));
  return check(kLimited,
               fmt::format("A job's GPUs are a guess until its processes are seen on them: {}.",
                           order.error().message),
               "Name slurmd's slurm.conf in SLURM_CONF, or give each GPU's File in gres.conf, or set "
               "agent.gpu_order.");
}

Check check_hooks(const Result<std::string>& settings) {
  const auto check = [](Check::Status status, std::string detail, std::string fix = "") {
    return Check{"slurm_hooks", "Slurm 3: hooks", status, std::move(detail), std::move(fix)};
  };
  if (!settings)
    return check(kLimited, fmt::format("Slurm's settings cannot be read: {}.", settings.error().message),
                 "The agent needs scontrol for jobs' names and final states.");
  for (const char* hook : {"Prolog", "Epilog"}) {
    if (!runs_flopwatch(*settings, hook))
      return check(
          kLimited,
          fmt::format("Slurm's {} does not run flopwatch here, so jobs of a few seconds can be missed.",
                      hook),
          "Add the hooks of deploy/slurm to slurm.conf.");
  }
  if (!lists(*settings, "PrologFlags", "Alloc"))
    return check(kLimited, "The hooks are set, but a node that a job holds and never uses is not seen.",
                 "Add Alloc to the list in PrologFlags.");
  return check(kOk, "The prolog and epilog run flopwatch, from the moment of allocation.");
}

Check check_sync(const SlurmSetup& setup) {
  const auto check = [](Check::Status status, std::string detail, std::string fix = "") {
    return Check{"slurm_sync", "Slurm 4: ledger", status, std::move(detail), std::move(fix)};
  };
  constexpr const char* kFix =
      "On one machine: flopwatch slurm sync, then systemctl enable --now flopwatch-sync.timer";
  auto ledger = Ledger::open(setup.ledger, Access::kRead);
  const auto last = ledger ? ledger->progress(kLastSync) : ledger.error();
  if (!last && !last.error().is_absent())
    return check(kFault, last.error().message + ".", "Nothing is lost while it is down.");
  const auto time = parse_integer(last.value_or(""));
  if (const auto sites = time ? std::nullopt : home_of_ledger(setup.store + "/ledger.sqlite"))
    return check(
        kOk, fmt::format("The site's ledger is kept on {}. Only its operators see when it was last synced.",
                         printable(sites->host)));
  if (!time)
    return check(kAbsent, fmt::format("No sync to {} is in sight.", describe_database(setup.ledger)), kFix);
  const std::string age =
      fmt::format("The last whole sync was {} ago.", format_duration(std::max<Millis>(0, setup.now - *time)));
  return setup.now - *time > kDay ? check(kLimited, age, kFix) : check(kOk, age);
}

Check check_first_report(const SlurmSetup& setup) {
  constexpr std::size_t kLookedAt = 20;
  for (const Job& job :
       FolderStore(setup.store, setup.now).jobs({}, {.limit = kLookedAt}).value_or({}).jobs) {
    if (job.scheduler == "slurm" && !job.scheduler_ids.empty())
      return {"slurm_report", "Slurm 5: report", kOk,
              fmt::format("Jobs are recorded. Try: flopwatch report {}", job.scheduler_ids.back())};
  }
  return {"slurm_report", "Slurm 5: report", kAbsent, "The agent's store has no Slurm job that you may read.",
          "Run one: sbatch --wrap 'sleep 60'"};
}

}  // namespace

std::vector<Check> diagnose_slurm(const SlurmSetup& setup) {
  if (find_slurm_tool("scontrol").empty()) {
    Check agent = check_agent(setup, setup.agent_was_named);
    agent.title = "Agent";
    return path_exists(setup.heartbeat_file) ? std::vector{agent} : std::vector<Check>();
  }
  const auto settings = ask_slurm({"scontrol", "show", "config"}, 3 * kSecond);
  const bool has_hooks = settings && runs_flopwatch(*settings, "Prolog");
  std::vector<Check> checks = {check_agent(setup, setup.agent_was_named || has_hooks), check_hooks(settings)};
  const auto check_store = [&] {
    checks.insert(checks.begin(), check_site_store(setup));
    checks.insert(checks.end(), {check_sync(setup), check_first_report(setup)});
    return Result<void>();
  };
  if (const auto seen = setup.asks_server ? Result<void>() : with_files_of(setup.store_owner, check_store);
      !seen)
    checks.insert(checks.begin(), {"slurm_store", "Slurm 1: store", kFault, seen.error().message + ".",
                                   "Make that account on every machine."});
  if (!settings || !lists(*settings, "GresTypes", "gpu")) return checks;
  checks.push_back(check_gpu_accounting(*settings));
  if (!setup.gpus.empty()) checks.push_back(check_gpu_order(setup));
  return checks;
}

}  // namespace fw
