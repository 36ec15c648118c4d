#include "formats/kernel/kernel_log.h"

#include <fmt/core.h>
#include <ctime>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/xid.h"
#include "core/limits/devices.h"
#include "formats/devices/device_report.h"
#include "formats/text/local_time.h"
#include "formats/text/timestamp.h"
#include "formats/training/lines/line_fields.h"

namespace fw {
namespace {

constexpr auto kNoPosition = std::string_view::npos;
constexpr Millis kBurst = 30 * kSecond;

std::string_view after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == kNoPosition ? "" : text.substr(at + mark.size());
}

std::string_view before(std::string_view text, std::string_view marks) {
  return text.substr(0, text.find_first_of(marks));
}

// Xids leave out the function.
std::string pci_address(std::string_view text) {
  if (text.starts_with("PCI:")) text.remove_prefix(4);
  std::string address(before(text, " )"));
  if (address.ends_with(':')) address.pop_back();
  return normal_pci_address(contains(address, ".") ? address : address + ".0");
}

std::optional<Millis> local_time(std::string_view text, const char* format, Millis now) {
  const std::string copy(text);
  const std::tm today = local_parts(now);
  std::tm parts{};
  parts.tm_year = today.tm_year;
  if (!::strptime(copy.c_str(), format, &parts)) return std::nullopt;
  if (!contains(format, "%Y") &&
      std::pair(parts.tm_mon, parts.tm_mday - 1) > std::pair(today.tm_mon, today.tm_mday))
    --parts.tm_year;
  return local_instant(parts);
}

std::optional<Millis> since_boot(std::optional<double> count, double per_second) {
  constexpr double kCenturies = 1e10;
  return count >= 0.0 && *count / per_second < kCenturies
             ? std::optional(static_cast<Millis>(*count / per_second * kSecond))
             : std::nullopt;
}

std::optional<KernelStamp> bracketed_stamp(std::string_view line, Millis now) {
  const std::string_view inside = trim(before(line.substr(1), "]<"));
  if (const auto uptime = since_boot(parse_number(inside), 1))
    return contains(inside, ".")
               ? std::optional(
                     KernelStamp{.time = *uptime,
                                 .is_surely_kernel = after(inside, ".").size() == 6 && contains(line, "] ")})
               : std::nullopt;
  if (inside.empty() || !is_letter(inside[0])) return std::nullopt;
  for (const char* format : {"%a %b %d %H:%M:%S %Y", "%b %d %Y %H:%M:%S"}) {
    if (const auto time = local_time(inside, format, now))
      return KernelStamp{
          .time = *time, .is_dated = true, .is_surely_kernel = contains(line, "] [tid "), .is_local = true};
  }
  return std::nullopt;
}

// "TIME HOST PROGRAM:", with the time in one word or in three.
std::optional<KernelStamp> syslog_stamp(std::string_view line, Millis now) {
  constexpr std::size_t kHeadSize = 160, kShortestIso = 19;
  const auto head = words(line.substr(0, kHeadSize));
  if (head.size() < 2) return std::nullopt;
  const bool is_iso = head[0].size() >= kShortestIso && head[0][4] == '-' && head[0][10] == 'T';
  const std::size_t host = is_iso ? 1 : 3;
  const bool has_host = head.size() > host + 1 && head[host + 1].ends_with(':') && !head[host].ends_with(':');
  if (!is_iso && (!has_host || head[0].size() != 3)) return std::nullopt;
  const Timestamp iso =
      is_iso ? parse_timestamp(replace_all(head[0], ",", ".")).value_or(Timestamp{}) : Timestamp{};
  const auto time = is_iso ? iso.month_first : local_time(line.substr(0, kHeadSize), "%b %d %H:%M:%S", now);
  // dmesg's own ISO times have a comma, and no host after them.
  const bool is_dmesg = is_iso && head[0].size() > kShortestIso + 7 && head[0][kShortestIso] == ',' &&
                        is_digit(head[0][kShortestIso + 6]);
  if (!time || !(is_dmesg || has_host)) return std::nullopt;
  return KernelStamp{.time = *time,
                     .is_dated = true,
                     .is_surely_kernel = !is_dmesg && head[host + 1] == "kernel:",
                     .host = is_dmesg ? "" : std::string(head[host]),
                     .is_local = !is_iso || iso.is_local};
}

std::optional<bool> said_to_be_fatal(std::string_view message) {
  const std::string text = lower(message);
  if (contains(text, "non-fatal") || contains(text, "nonfatal")) return false;
  return contains(text, "fatal") ? std::optional(true) : std::nullopt;
}

// "GPU recovery action changed from 0x0 (None) to 0x4 (Drain and Reset)".
std::optional<RecoveryAction> new_recovery_action(std::string_view message) {
  const std::string_view action = after(after(message, "action changed from "), " to 0x");
  if (action.empty()) return std::nullopt;
  return recovery_action_numbered(parse_number(before(action, " ")).value_or(-1));
}

std::string burst_key(const Event& event, const std::string& device) {
  return fmt::format("{} {} {} {}", event.code.value_or(0), fault_class_name(event.fault_class),
                     subject_identity(event.labels), device);
}

}  // namespace

std::optional<KernelStamp> read_kernel_stamp(std::string_view line, Millis now) {
  constexpr std::size_t kDecodedPrefix = 15;  // "kern  :warn  : ".
  if (line.size() > kDecodedPrefix && line[6] == ':' && line[13] == ':' &&
      is_one_of(trim(line.substr(0, 6)), {"kern", "daemon", "user", "syslog"})) {
    auto stamp = read_kernel_stamp(trim(line.substr(kDecodedPrefix, 200)), now);
    if (stamp) stamp->is_surely_kernel = true;
    return stamp;
  }
  if (line.starts_with('<') && line.find(">[") <= 3) line.remove_prefix(line.find('['));
  if (line.starts_with('[')) return bracketed_stamp(line, now);
  if (line.starts_with('{')) {
    const auto micros = finite_after(line, "\"__REALTIME_TIMESTAMP\"");
    const auto time = since_boot(micros, 1e6);
    const std::string_view host = before(after(after(line, "\"_HOSTNAME\""), "\""), "\"");
    return time ? std::optional(KernelStamp{
                      .time = *time, .is_dated = true, .is_surely_kernel = true, .host = std::string(host)})
                : std::nullopt;
  }
  if (const std::size_t end = line.substr(0, 80).find(';'); end != kNoPosition) {
    const auto fields = split(line.substr(0, end), ',');
    const auto time = fields.size() >= 4 && parse_integer(fields[0]) && parse_integer(fields[1]) &&
                              is_one_of(fields[3], {"-", "c", "+"})
                          ? since_boot(parse_number(fields[2]), 1e6)
                          : std::nullopt;
    if (time) return KernelStamp{.time = *time, .is_surely_kernel = true};
  }
  return syslog_stamp(line, now);
}

bool is_gpu_driver_message(std::string_view line) {
  return contains(line, "NVRM: ") || contains(line, "SXid (") || contains(line, "detected NVSwitch ") ||
         is_amdgpu_message(line);
}

void KernelLog::add(Event event, const std::string& device) {
  const auto [seen, is_new] = last_seen_.try_emplace(burst_key(event, device), event.time);
  if (std::abs(event.time - std::exchange(seen->second, event.time)) <= kBurst && !is_new) return;
  // A flood of one error must hide neither a fault of the hardware nor any other error.
  const std::size_t room = limit::kKernelEvents.most * (event.fault_class == FaultClass::kHardware ? 2 : 1);
  const bool is_first_of_its_kind = is_new && last_seen_.size() <= room;
  if (is_new && !is_first_of_its_kind) last_seen_.erase(seen);
  if (events_.size() < room || is_first_of_its_kind) {
    events_.push_back(std::move(event));
  } else {
    limit::kKernelEvents.count(losses);
  }
}

// "PCI:0000:38:00): 43, pid=2924364, name=python, Ch 00000008".
void KernelLog::take_xid(std::string_view message, Millis time, Labels labels) {
  const auto code = parse_integer(trim(before(after(message, "):"), ",")));
  const std::string address = pci_address(message);
  if (!code || address.empty()) return;
  labels[label::kGpu] = address;
  if (const auto instance = parse_integer(before(after(before(message, ")"), "GPU-I:"), " ")))
    labels[label::kMig] = std::to_string(*instance);
  // A process chooses its own name.
  const std::string_view detail = contains(message, "name=") ? after(after(message, "name="), ", ") : message;
  const auto recovery = *code == kRecoveryActionXid ? new_recovery_action(detail) : std::nullopt;
  if (recovery) {
    // Only a repeat of the same action is part of a burst.
    Event event = xid_event(*code, time, std::move(labels), *recovery);
    const std::string action = event.text;
    return add(std::move(event), action);
  }
  add(xid_event(*code, time, std::move(labels), said_to_be_fatal(detail)));
}

// "PCI:0000:05:00.0): 12028, Non-fatal, Link 32 ...". The lines of data that follow say neither.
void KernelLog::take_sxid(std::string_view message, Millis time, Labels labels) {
  const auto code = parse_integer(trim(before(after(message, "):"), ",")));
  const auto is_fatal = said_to_be_fatal(message);
  const std::string address = pci_address(message);
  if (!code || (!is_fatal && std::exchange(named_gpu_, fmt::format("{} {}", *code, address)) ==
                                 fmt::format("{} {}", *code, address)))
    return;
  named_gpu_ = fmt::format("{} {}", *code, address);
  Event event = sxid_event(*code, time, std::move(labels), is_fatal);
  event.text += ", at " + address;
  add(std::move(event), address);
}

void KernelLog::take_amdgpu(const AmdgpuLine& line, Millis time, Labels labels) {
  const std::string node = label_value(labels, label::kNode);
  labels[label::kGpu] = line.pci_address;
  if (line.code == AmdgpuCode::kResetFailed) {
    const auto named = failed_resets_.find(node);
    if (line.is_summary && named != failed_resets_.end() && std::abs(time - named->second) <= kBurst) return;
    if (!line.is_summary && failed_resets_.size() < limit::kKernelEvents.most) failed_resets_[node] = time;
  }
  // Whichever of a failed and a good reset comes last must stand, so neither is part of a burst across the
  // other.
  if (line.code == AmdgpuCode::kReset || line.code == AmdgpuCode::kResetFailed) {
    const AmdgpuCode other = line.code == AmdgpuCode::kReset ? AmdgpuCode::kResetFailed : AmdgpuCode::kReset;
    const auto seen = last_seen_.find(burst_key(amdgpu_event(static_cast<int>(other), time, labels), ""));
    if (seen != last_seen_.end()) seen->second = time - 2 * kBurst;
  }
  add(amdgpu_event(static_cast<int>(line.code), time, std::move(labels)));
}

void KernelLog::take(std::string_view line, Millis time, const std::string& node) {
  Labels labels;
  if (!node.empty()) labels[label::kNode] = node;
  if (const auto amdgpu = read_amdgpu_line(line)) return take_amdgpu(*amdgpu, time, labels);
  if (is_amdgpu_message(line)) return;
  if (const auto xid = after(line, "NVRM: Xid ("); !xid.empty()) return take_xid(xid, time, labels);
  if (const auto sxid = after(line, "SXid ("); !sxid.empty()) return take_sxid(sxid, time, labels);
  if (const auto told = after(line, "detected NVSwitch "); !told.empty())
    return take_sxid(fmt::format("{}): {}, {}", before(after(told, "pci bus id "), " "),
                                 before(after(told, "error "), " "), before(told, " ")),
                     time, labels);
  // The driver's failed assertions give no address.
  if (contains(after(line, "NVRM: "), "[NV_ERR_RESET_REQUIRED]")) {
    labels[label::kDriver] = "nvidia";
    Event event = recovery_event(RecoveryAction::kGpuReset, time, std::move(labels));
    event.text = "The driver says that a GPU needs a reset";
    return add(std::move(event));
  }
  if (const auto known = after(line, "NVRM: GPU at "); contains(known, " GPU-")) {
    uuids_[node + pci_address(known)] = "GPU-" + std::string(trim(before(after(known, " GPU-"), " \"")));
  } else if (const auto victim = after(line, "ut of memory: Killed process "); !victim.empty()) {
    add({time,
         event_kind::kOomKill,
         labels,
         {},
         FaultClass::kUnknown,
         fmt::format("The kernel killed {} for lack of memory",
                     quoted_excerpt(before(after(victim, "("), ")")))});
  } else if (const auto named = after(line, "NVRM: The NVIDIA GPU "); !named.empty()) {
    named_gpu_ = pci_address(before(named, "\\"));
  }
  if (!contains(line, "fallen off the bus")) return;
  const std::string own = pci_address(after(line, "NVRM: GPU ")),
                    address = own.empty() ? pci_address(named_gpu_) : own;
  if (!address.empty()) take_xid(address + "): 79,", time, labels);
}

std::vector<Event> KernelLog::drain() {
  for (Event& event : events_) {
    const auto uuid =
        uuids_.find(label_value(event.labels, label::kNode) + label_value(event.labels, label::kGpu));
    if (uuid != uuids_.end()) event.labels[label::kUuid] = uuid->second;
  }
  return std::exchange(events_, {});
}

}  // namespace fw
