#include "features/drain/drainer.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/hardware/health.h"
#include "features/audit/audit.h"
#include "os/process/clock.h"

namespace fw {
namespace {

// The scheduler's own record says which nodes are ours, so that all who drain count the same ones.
constexpr std::string_view kOurs = "flopwatch: ";

double count_ours(const std::map<std::string, std::string>& reasons) {
  return static_cast<double>(std::count_if(reasons.begin(), reasons.end(),
                                           [](const auto& one) { return one.second.starts_with(kOurs); }));
}

}  // namespace

Result<std::string> Drainer::note(const char* action, const std::string& node, const std::string& reason,
                                  std::string outcome) {
  if (!settings_.is_audited) return outcome;
  const auto written = write_audit(audit_file_, wall_time(), action,
                                   {{"node", node}, {"reason", reason}, {"outcome", outcome}});
  return written ? Result(std::move(outcome)) : written.error();
}

Result<std::string> Drainer::drain(const std::string& node, const std::string& fault) {
  constexpr std::size_t kShownBySinfo = 200;
  const std::string reason = std::string(kOurs) + printable(fault.substr(0, kShownBySinfo)) +
                             (fault.size() > kShownBySinfo ? "..." : "");
  const std::string capped =
      fmt::format("{} was not drained: drain.max_nodes, {}, is reached.", node, settings_.most_nodes);
  const auto before = nodes_->drained();
  if (!before) return before.error();
  if (before->contains(node))
    return fmt::format("{} is out of service already ({}).", node, printable(before->at(node)));
  if (count_ours(*before) >= settings_.most_nodes) return note("drain_refused", node, reason, capped);
  if (settings_.is_dry_run)
    return note("drain_dry_run", node, reason,
                fmt::format("{} would be drained, but this is a dry run.", node));
  auto told = note("drain", node, reason, fmt::format("{} was drained.", node));
  if (!told) return told;
  if (const auto drained = nodes_->drain(node, reason); !drained) {
    static_cast<void>(note("drain_failed", node, reason, drained.error().message));
    return drained.error();
  }
  // Other nodes may have counted at the same moment. Of those, the first by name stay out.
  if (auto after = nodes_->drained(); after && count_ours(*after) > settings_.most_nodes) {
    std::erase_if(*after, [&](const auto& one) { return one.first > node && !before->contains(one.first); });
    if (count_ours(*after) > settings_.most_nodes && nodes_->resume(node))
      return note("drain_undone", node, reason, capped);
  }
  record_({wall_time(),
           event_kind::kDrained,
           {{label::kNode, node}},
           {},
           FaultClass::kInfo,
           "Drained: " + fault});
  return told;
}

Result<std::string> Drainer::resume(const std::string& node) {
  const auto drained = nodes_->drained();
  if (!drained) return drained.error();
  if (!drained->contains(node)) return fmt::format("{} is in service.", node);
  const std::string& reason = drained->at(node);
  if (!reason.starts_with(kOurs))
    return fmt::format("{} stays out of service: someone else took it out ({}).", node, printable(reason));
  if (settings_.is_dry_run)
    return note("resume_dry_run", node, reason,
                fmt::format("{} would be resumed, but this is a dry run.", node));
  auto told = note("resume", node, reason, fmt::format("{} was resumed.", node));
  if (!told) return told;
  if (const auto resumed = nodes_->resume(node); !resumed) {
    static_cast<void>(note("resume_failed", node, reason, resumed.error().message));
    return resumed.error();
  }
  record_({wall_time(), event_kind::kResumed, {{label::kNode, node}}, {}, FaultClass::kInfo, "Resumed"});
  return told;
}

}  // namespace fw
