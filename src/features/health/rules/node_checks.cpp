#include "features/health/rules/node_checks.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/conditions/condition_table.h"
#include "analysis/gpu/memory_faults.h"
#include "core/base/text.h"
#include "core/hardware/gpu_flags.h"
#include "core/hardware/unified_memory.h"
#include "core/hardware/vendor.h"
#include "core/hardware/xid.h"
#include "core/metrics/catalogue.h"

namespace fw {
namespace {

using enum HealthCheck::Status;

std::string memory_key(const InspectedGpu& gpu) { return printable(board_identity(gpu.labels)); }

template <class Map>
std::optional<typename Map::mapped_type> value_at(const Map& map, const auto& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> reading(const InspectedGpu& gpu, Key key) { return value_at(gpu.readings, key.name()); }

// The most that was ever seen, this time included.
double most_seen(double& most, double value) { return most = std::max(value, most); }

std::optional<RecoveryAction> recovery_of(const InspectedGpu& gpu) {
  const auto number = gpu.fitness.recovery_action;
  return number ? std::optional(recovery_action_numbered(*number)) : std::nullopt;
}

bool tells_recovery(const InspectedGpu& gpu) { return recovery_of(gpu).has_value(); }

// A board in slices has no utilization.
bool is_under_load(const InspectedGpu& gpu) {
  constexpr double kBusy = 0.5;
  if (const auto utilization = reading(gpu, "gpu_utilization")) return *utilization >= kBusy;
  const auto limit = reading(gpu, "gpu_power_limit");
  return limit > 0.0 && reading(gpu, "gpu_power") >= kBusy * *limit;
}

class NodeJudge {
 public:
  NodeJudge(const Inspection& node, const HealthSettings& settings, HealthState& memory)
      : node_(node), settings_(settings), memory_(memory) {}

  HealthChecks run() {
    check_driver();
    check_gpu_count();
    // Only drivers from 565 on have a recovery action.
    if (std::ranges::any_of(node_.gpus, tells_recovery))
      for_each_gpu(event_kind::kGpuRecovery, &NodeJudge::check_recovery,
                   "the driver asks for no reset or reboot");
    check_xids();
    for_each_gpu("ecc", &NodeJudge::check_ecc, "no uncorrectable memory errors, and few corrected ones");
    for_each_gpu("row_remap", &NodeJudge::check_remaps,
                 "no row remap or page retirement has failed or is pending");
    for_each_gpu("slowdown", &NodeJudge::check_slowdown, "no hardware slowdown");
    for_each_gpu("pcie", &NodeJudge::check_pcie, "PCIe is at full width");
    for_each_gpu("nvlink", &NodeJudge::check_nvlink, "no NVLink is down");
    check_links();
    return checks_;
  }

 private:
  using Outcome = std::optional<HealthCheck>;  // Empty where the GPU does not say.

  static HealthCheck hardware_fault(std::string detail, std::string action) {
    return {.status = kFault, .detail = std::move(detail), .action = std::move(action), .is_hardware = true};
  }

  bool has_gpu_of(const Vendor& vendor) const {
    return std::ranges::any_of(
        node_.gpus, [&](const InspectedGpu& gpu) { return &vendor_named(gpu.inventory.vendor) == &vendor; });
  }

  void check_driver() {
    for (const Event& event : node_.events) {
      if (event.kind == event_kind::kGpuLost) checks_.push_back(judge_event(event));
      if (!is_one_of(event.kind,
                     {event_kind::kSourceStalled, event_kind::kDriverError, event_kind::kDeviceHealth}))
        continue;
      const bool is_silent = event.kind == event_kind::kSourceStalled;
      is_driver_in_doubt_ |= event.kind != event_kind::kDeviceHealth;
      checks_.push_back({"driver", event.labels, kFault,
                         is_silent
                             ? "the driver did not answer within " + format_duration(settings_.time_limit)
                             : event.text,
                         is_silent ? "Look at the kernel log. Without persistence mode a sound driver is "
                                     "slow too: see health.timeout."
                                   : "Look at the kernel log."});
    }
    if (checks_.empty() && !node_.gpus.empty()) checks_.push_back({"driver", {}, kOk, "the driver answers"});
  }

  void check_gpu_count() {
    const auto found = static_cast<double>(node_.gpus.size());
    const double seen = most_seen(memory_.most_gpus, found),
                 expected = settings_.gpus > 0 ? settings_.gpus : seen;
    HealthCheck check{"gpu_count", {}, kOk, counted(std::ssize(node_.gpus), "GPU")};
    if (found < expected) {
      // With none at all, the driver is the likelier cause. A count that was never reached may be a slip in
      // the settings.
      check = {"gpu_count",
               {},
               kFault,
               fmt::format("{} of {} GPUs are there", found, expected),
               fmt::format("Look {} the kernel log, and reboot. If fewer are right, run health --clear.",
                           has_gpu_of(vendor::kNvidia) || node_.gpus.empty() ? "for Xid 79 in" : "at"),
               found > 0 && !is_driver_in_doubt_};
    }
    check.figures = {{"found", fmt::format("{}", found)}, {"expected", fmt::format("{}", expected)}};
    checks_.push_back(std::move(check));
  }

  Outcome check_recovery(const InspectedGpu& gpu) {
    const auto action = recovery_of(gpu);
    if (!action) return {};
    return action == RecoveryAction::kNone ? HealthCheck{}
                                           : judge_event(recovery_event(*action, node_.time, gpu.labels));
  }

  // The log outlasts a reset, so what the driver says now goes before it.
  bool is_settled(const Event& event) const {
    if (!is_settled_by_recovery_action(event)) return false;
    if (!is_gpu(event.labels)) return !node_.gpus.empty() && std::ranges::all_of(node_.gpus, tells_recovery);
    return std::ranges::any_of(node_.gpus, [&](const InspectedGpu& gpu) {
      return board_identity(gpu.labels) == board_identity(event.labels) && tells_recovery(gpu);
    });
  }

  void check_xids() {
    const std::size_t before = checks_.size();
    std::vector<Event> logged = node_.events;
    std::erase_if(logged, [&](const Event& event) {
      return !is_from_kernel_log(event) || event.time <= memory_.xids_cleared || is_settled(event);
    });
    std::set<std::string> told;
    for (const Event& event : standing_events(logged)) {
      HealthCheck check = judge_event(event);
      if (check.status == kOk || !told.insert(check.subject() + event.text).second) continue;
      check.detail += ", at " + format_local_time(event.time);
      check.figures["time"] = fmt::format("{}", to_seconds(event.time));
      checks_.push_back(std::move(check));
    }
    if (checks_.size() > before || (node_.gpus.empty() && !node_.has_kernel_log)) return;
    checks_.push_back(judge_quiet_log());
  }

  HealthCheck judge_quiet_log() const {
    const auto logs_no_xids = [](const InspectedGpu& gpu) { return gpu.inventory.lacks_xid_log; };
    if (std::ranges::any_of(node_.gpus, logs_no_xids))
      return {"xid", {}, kUnknown, "this driver writes no Xids to Linux's kernel log"};
    const bool has_xids = node_.gpus.empty() || has_gpu_of(vendor::kNvidia);
    if (!has_xids && !has_gpu_of(vendor::kAmd))
      return {"xid", {}, kUnknown, "this driver's lines in the kernel log are not read"};
    if (!node_.has_kernel_log)
      return {"xid", {}, kUnknown, "the kernel log cannot be read", "Run it as root."};
    return {"xid",
            {},
            kOk,
            has_xids ? "the kernel log holds no hardware Xid" : "the kernel log holds no fault of amdgpu's"};
  }

  void for_each_gpu(CheckId id, Outcome (NodeJudge::*judge)(const InspectedGpu&), const char* when_sound) {
    std::size_t sound = 0, silent = 0;
    for (const InspectedGpu& gpu : node_.gpus) {
      Outcome outcome = (this->*judge)(gpu);
      silent += outcome ? 0 : 1;
      sound += outcome && outcome->status == kOk ? 1 : 0;
      if (!outcome || outcome->status == kOk) continue;
      outcome->id = id;
      outcome->labels = gpu.labels;
      checks_.push_back(std::move(*outcome));
    }
    if (sound > 0)
      checks_.push_back(
          {id,
           {},
           kOk,
           fmt::format("{} on {}", when_sound, counted(static_cast<std::int64_t>(sound), "GPU"))});
    if (silent > 0)
      checks_.push_back(
          {id,
           {},
           kUnknown,
           fmt::format("not reported by {}", counted(static_cast<std::int64_t>(silent), "GPU"))});
  }

  Outcome check_ecc(const InspectedGpu& gpu) {
    const auto uncorrected = reading(gpu, kUncorrectableError.key),
               corrected = reading(gpu, "gpu_ecc_corrected");
    if (!uncorrected && !corrected) return {};
    const std::string board = memory_key(gpu);
    if (uncorrected < value_at(memory_.accepted_uncorrected, board))
      memory_.accepted_uncorrected.erase(board);
    if (kUncorrectableError.shows(uncorrected, value_at(memory_.accepted_uncorrected, board).value_or(0)))
      return hardware_fault(
          counted(std::llround(*uncorrected), "uncorrectable memory error") + " since the driver started",
          "Reset the GPU, and have it replaced if they come back.");
    const auto earlier = value_at(memory_.corrected, board);
    const double elapsed =
        static_cast<double>(node_.time) - value_at(memory_.corrected_at, board).value_or(0);
    const double growth = corrected && earlier ? *corrected - *earlier : -1;
    if (growth < 0 || elapsed > kDay) {
      if (corrected) memory_.corrected[board] = *corrected;
      memory_.corrected_at[board] = node_.time;
    }
    const double daily = growth / std::max(1.0, elapsed / kDay);
    if (daily < settings_.corrected_errors / 10) return HealthCheck{};
    HealthCheck check = hardware_fault(fmt::format("{} corrected memory errors in {}", growth,
                                                   format_duration(static_cast<Millis>(elapsed))),
                                       "This often comes before a failure. Run health --diag 3.");
    if (daily < settings_.corrected_errors) {
      check.status = kWarning;
      check.is_hardware = false;
    }
    return check;
  }

  Outcome check_remaps(const InspectedGpu& gpu) {
    const auto status = reading(gpu, "gpu_row_remap_status"), pages = reading(gpu, "gpu_retired_pages");
    if (kFailedRemap.shows(status))
      return hardware_fault("remapping a memory row failed", "Have the GPU replaced.");
    if (pages >= settings_.retired_pages)
      return hardware_fault(fmt::format("{} bad pages are retired", *pages), "Have the GPU replaced.");
    if (kPendingRemap.shows(status) || gpu.fitness.pages_pending > 0.0)
      return hardware_fault("bad memory is still in use, and waits to be set aside", "Reset the GPU.");
    return status || pages ? Outcome(HealthCheck{}) : Outcome();
  }

  Outcome check_slowdown(const InspectedGpu& gpu) {
    const auto reasons = reading(gpu, "gpu_throttle_reasons");
    if (!reasons) return {};
    const std::uint64_t bits = to_bits(*reasons) & (throttle::kFaults & ~throttle::kSoftwareThermal);
    const bool was_slowed = memory_.slowed.erase(memory_key(gpu)) > 0;
    if (bits == 0) return HealthCheck{};
    memory_.slowed[memory_key(gpu)] = 1;
    HealthCheck check = hardware_fault("its clocks are held down: " + describe_throttle_reasons(bits),
                                       "Check its cooling and power supply.");
    // The plain flag is also set for a moment when clocks change.
    check.is_hardware = was_slowed || bits != throttle::kHardwareSlowdown;
    return check;
  }

  Outcome check_pcie(const InspectedGpu& gpu) {
    const auto width = reading(gpu, "gpu_pcie_width");
    // A GPU that is part of its processor gives a placeholder.
    if (!(width > 0.0) || has_unified_memory(gpu.inventory)) return {};
    const double seen = most_seen(memory_.most_pcie_width[memory_key(gpu)], *width),
                 most = std::max(seen, gpu.fitness.pcie_max_width.value_or(0));
    if (*width >= most || (*width >= seen && value_at(memory_.accepted_pcie_width, memory_key(gpu)) == width))
      return HealthCheck{};
    if (!is_under_load(gpu))
      return HealthCheck{
          .status = kUnknown,
          .detail = fmt::format("PCIe is at {} of {} lanes, which saves power on an idle GPU", *width, most),
          .action = "It is judged when the GPU is under load."};
    HealthCheck check =
        hardware_fault(fmt::format("PCIe is at {} of {} lanes", *width, most),
                       "Reseat the GPU and its riser. If the slot is that narrow, run health --clear.");
    check.is_hardware = *width < seen;
    return check;
  }

  Outcome check_nvlink(const InspectedGpu& gpu) {
    const auto up = gpu.fitness.nvlinks_up;
    if (!up) return {};
    double most = most_seen(memory_.most_nvlinks[memory_key(gpu)], *up);
    // Cards without a bridge have none, and MIG turns them off.
    if (!gpu.inventory.mig_uuid.empty()) return HealthCheck{};
    for (const InspectedGpu& peer : node_.gpus) {
      if (*up > 0 && peer.inventory.name == gpu.inventory.name)
        most = std::max(most, peer.fitness.nvlinks_up.value_or(0));
    }
    return *up >= most ? HealthCheck{}
                       : hardware_fault(fmt::format("{} of {} NVLinks are up", *up, most),
                                        "Reset the GPUs, and check the fabric manager.");
  }

  // The counter tells how many, and the looks tell when.
  void count_link_downs(const std::string& port, LinkStatus& link) {
    const auto total = link.link_downs;
    if (!total) return;
    std::vector<Millis>& times = memory_.link_down_times[port];
    std::erase_if(times, [&](Millis time) { return time <= node_.time - kDay; });
    const bool looked_lately = memory_.last_run > node_.time - kDay;
    const double rise = looked_lately ? *total - value_at(memory_.link_downs, port).value_or(*total) : 0;
    times.insert(times.end(), static_cast<std::size_t>(std::clamp(rise, 0.0, 100.0)), node_.time);
    memory_.link_downs[port] = *total;
    link.link_downs_in_a_day = times.size();
  }

  void check_links() {
    double active = 0;
    std::map<std::string, double> known = memory_.most_gbps;
    const auto is_ignored = [&](const std::string& port) {
      return std::ranges::count(settings_.ignored_ports, port) > 0;
    };
    for (LinkStatus link : node_.links) {
      const std::string port = label_value(link.labels, label::kPort);
      const bool is_up = link.state == "active", is_infiniband = link.link_layer == "infiniband";
      link.was_up = known.erase(port) > 0;
      // An Ethernet port that was never up is unused by design.
      if (is_ignored(port) || (!is_up && !link.was_up && !is_infiniband)) continue;
      if (is_up)
        link.expected_gbps = std::max(most_seen(memory_.most_gbps[port], link.rate_gbps.value_or(0)),
                                      is_infiniband ? settings_.infiniband_gbps : 0);
      active += is_up && is_infiniband ? 1 : 0;
      count_link_downs(port, link);
      checks_.push_back(judge_link(link));
    }
    for (const auto& [port, rate] : known) {
      if (!is_ignored(port))
        checks_.push_back(judge_link({.labels = {{label::kPort, port}}, .state = "missing", .was_up = true}));
    }
    if (active < settings_.infiniband_ports)
      checks_.push_back(
          {"link",
           {},
           kFault,
           fmt::format("{} of {} InfiniBand ports are active", active, settings_.infiniband_ports),
           "Check the adapters and their cables.",
           active > 0});
  }

  const Inspection& node_;
  const HealthSettings& settings_;
  HealthState& memory_;
  HealthChecks checks_;
  bool is_driver_in_doubt_ = false;
};

}  // namespace

HealthChecks check_node(const Inspection& node, const HealthSettings& settings, HealthState& memory) {
  HealthChecks checks = NodeJudge(node, settings, memory).run();
  memory.last_run = node.time;
  return checks;
}

HealthState cleared_memory(const Inspection& node) {
  HealthState memory;
  for (const InspectedGpu& gpu : node.gpus) {
    if (const auto count = reading(gpu, "gpu_ecc_uncorrected"))
      memory.accepted_uncorrected[memory_key(gpu)] = *count;
    if (const auto width = reading(gpu, "gpu_pcie_width"))
      memory.accepted_pcie_width[memory_key(gpu)] = *width;
  }
  return memory;
}

}  // namespace fw
