#include <set>

#include "analysis/findings/finding_rules.h"
#include "core/base/text.h"
#include "core/hardware/xid.h"
#include "core/job/event_text.h"

namespace fw {
namespace {

// The first that fits an event gives its finding.
struct EventRule {
  FindingId id;
  std::string_view kind = id.name();
  std::optional<FaultClass> fault_class;  // Empty for any.
  std::string_view advice = id->finding.advice;
  Severity severity = id->severity;
};

// clang-format off
using namespace event_kind;
constexpr EventRule kEventRules[] = {
    {kOomKill}, {kGpuLost}, {kGpuRecovery}, {kDeviceHealth}, {kExporterError}, {kScrapeError},
    {"xid_hardware", kXid, FaultClass::kHardware},
    {"xid_user", kXid, FaultClass::kUser},
    {"xid_hardware", kSxid, FaultClass::kHardware},
    {"xid", kSxid, {}, "NVIDIA's guide to the fabric manager says more."},
    {"xid", kXid},
    {"xid_hardware", kAmdgpu, FaultClass::kHardware},
    {"xid_user", kAmdgpu, FaultClass::kUser, "This usually comes from the program. AMD_SERIALIZE_KERNEL=3 or rocgdb finds the kernel."},
    {"xid", kAmdgpu, {},
     "Work on that GPU may have been lost. If it happens to other programs too, tell the machine's administrators.", Severity::kWarning},
    {kSourceStalled}, {kDriverError}, {kDriverReleased}, {kRecorderCrashed}, {kGpuNotFound}, {kEarlierFailure}, {kGpuShared}};
// clang-format on

// A driver can take seconds to wake its GPUs, and that is no fault.
bool is_slow_start(const JobAssessment& job, const Event& stall) {
  return stall.kind == event_kind::kSourceStalled && stall.labels.contains(label::kDriver) &&
         std::ranges::any_of(job.events, [&](const Event& event) {
           return event.kind == event_kind::kSourceRecovered && event.labels == stall.labels;
         });
}

Finding summarise(const JobAssessment& job, const EventRule& rule, const std::vector<const Event*>& events) {
  Finding finding{rule.id, event_text(*events[0], job.vendor()), {}, rule.severity, std::string(rule.advice)};
  std::vector<Labels> gpus;
  std::set<Labels> named;
  for (const Event* event : events) {
    if (event->labels.empty() || !named.insert(event->labels).second) continue;
    finding.at_fault.push_back(event->labels);
    if (is_gpu(event->labels)) gpus.push_back(event->labels);
  }
  std::vector<std::string> details;
  if (!gpus.empty()) details.push_back(name_gpus(job, gpus));
  if (!job.is_snapshot())
    details.push_back(fmt::format(
        "{}{} into the run", events.size() > 1 ? fmt::format("{} events, the first ", events.size()) : "",
        format_duration(std::max<Millis>(0, events[0]->time - job.job.start))));
  finding.message += details.empty() ? "." : fmt::format(" ({}).", join(details, "; "));
  return finding;
}

}  // namespace

std::vector<Finding> findings_from_events(const JobAssessment& job) {
  // What befell one device is not said of another, so each Xid, and each word for bad health, has its own.
  std::vector<std::pair<const EventRule*, std::vector<const Event*>>> groups;
  std::map<std::pair<const EventRule*, std::string_view>, std::size_t> places;
  for (const Event& event : job.events) {
    if (is_slow_start(job, event)) continue;
    const auto* rule = std::ranges::find_if(kEventRules, [&](const EventRule& candidate) {
      return event.kind == candidate.kind &&
             (!candidate.fault_class || event.fault_class == candidate.fault_class);
    });
    if (rule == std::end(kEventRules)) continue;
    const std::string_view what = is_xid(event) || is_gpu(event.labels) ? event.text : std::string_view();
    const auto [place, is_new] = places.try_emplace({rule, what}, groups.size());
    if (is_new) groups.push_back({rule, {}});
    groups[place->second].second.push_back(&event);
  }
  std::ranges::stable_sort(groups, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Finding> findings;
  findings.reserve(groups.size());
  for (const auto& [rule, events] : groups) findings.push_back(summarise(job, *rule, events));
  return findings;
}

}  // namespace fw
