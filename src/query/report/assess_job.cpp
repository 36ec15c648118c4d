#include "query/report/assess_job.h"

#include <set>

#include "analysis/gpu/peaks.h"
#include "analysis/verdict/verdict.h"
#include "core/base/text.h"
#include "core/hardware/amd_models.h"
#include "core/hardware/gpu_info.h"
#include "core/hardware/node_info.h"
#include "core/job/allocation.h"
#include "core/job/document.h"
#include "core/job/run_notes.h"
#include "query/report/assess_code.h"
#include "query/report/assess_failure.h"
#include "query/report/gpu_roster.h"
#include "query/report/workload_assessor.h"

namespace fw {
namespace {

// Whom a GPU works with, which is only known once all have been seen.
struct GpuCompany {
  bool has_peers = false;
  bool has_idle_dies = false;  // Beside working ones, on the same card.

  bool operator==(const GpuCompany&) const = default;
};

bool is_other_die(const Labels& gpu, const GpuInventory& inventory, const Labels& other) {
  return label_value(other, label::kNode) == label_value(gpu, label::kNode) &&
         label_value(other, label::kGpu) == inventory.other_die;
}

// Half of a card's power is too little for a die that works beside an idle one, and would look like a hang.
Thresholds limits_for_lone_die(Thresholds limits) {
  constexpr double kIdlePower = 0.16;  // About 90 W of an MI250's 560.
  limits.hung_power = std::min(limits.hung_power, (limits.hung_power + kIdlePower) / 2);
  return limits;
}

PowerBudget power_budget_of(const Labels& gpu, const GpuInventory& inventory, const Rules& rules) {
  const bool is_shared = gpu.contains(label::kMig) || !inventory.other_die.empty() ||
                         has_two_dies(inventory.name) || inventory.power_counted_on;
  return {.default_limit = is_shared ? std::nullopt : default_power_limit(rules.gpu_name(inventory)),
          .is_shared = is_shared};
}

// Boils down subjects as the store streams them. It keeps only the current node's workers.
class Assessor {
 public:
  Assessor(JobAssessment& report, const std::vector<Document>& documents, GpuCompany company,
           const Rules& rules)
      : report_(report),
        roster_(documents, report.lived),
        company_(company),
        rules_(rules),
        workload_(report) {
    for (const Document& document : documents) {
      if (document.valid.meets(report.lived)) take_details(document);
    }
  }

  void take(Subject subject) {
    if (workload_.take(subject)) return;
    // An earlier attempt may have run elsewhere.
    const auto is_in_range = [&](const Series& series) {
      return report_.range.meets({series.points.front().time, series.points.back().time});
    };
    if (std::none_of(subject.series.begin(), subject.series.end(), is_in_range)) return;
    if (is_gpu(subject.labels)) {
      if (auto gpu = roster_.complete(std::move(subject))) take_gpu(std::move(*gpu));
    } else if (subject.labels.contains(label::kWorker)) {
      if (const std::string name = label_value(subject.labels, label::kNode);
          std::exchange(host_node_, name) != name)
        hosts_.clear();
      const HostHistory& host = hosts_
                                    .try_emplace(label_value(subject.labels, label::kWorker), subject,
                                                 node(subject.labels).host.cores)
                                    .first->second;
      report_.workers.push_back(assess_worker(subject, report_.range, host, rules_));
      report_.workers.back().largest_process = largest_processes_[subject.labels];
    } else if (subject.labels.contains(label::kMount)) {
      node(subject.labels).mounts[label_value(subject.labels, label::kMount)] = {subject, report_.range};
    } else if (subject.labels.contains(label::kPort)) {
      node(subject.labels).ports[label_value(subject.labels, label::kPort)].metrics = {subject,
                                                                                       report_.range};
    } else if (subject.labels.size() == subject.labels.count(label::kNode)) {
      node(subject.labels).metrics = {subject, report_.range};
    }
  }

  void finish(const std::vector<Document>& documents) {
    for (const Subject& gpu : roster_.silent()) take_gpu(gpu);
    std::stable_sort(report_.gpus.begin(), report_.gpus.end(),
                     [](const auto& a, const auto& b) { return subject_less(a.labels, b.labels); });
    mark_unused(report_.gpus);
    for (auto& [name, one] : nodes_) report_.nodes.push_back(std::move(one));
    std::sort(report_.nodes.begin(), report_.nodes.end(),
              [](const auto& a, const auto& b) { return natural_less(a.node, b.node); });
    workload_.finish(documents, rules_.model, rules_);
  }

 private:
  NodeReport& node(const Labels& labels) {
    const std::string name = label_value(labels, label::kNode);
    return nodes_.try_emplace(name, NodeReport{name}).first->second;
  }

  void take_details(const Document& document) {
    if (is_a<HostInfo>(document)) fill_in(node(document.labels).host, document.fields);
    if (is_a<DriverInfo>(document)) fill_in(node(document.labels).driver, document.fields);
    if (is_a<GpuInfo>(document) && document.labels.contains(label::kMig))
      slices_by_board_[board_identity(document.labels)].insert(document.labels.at(label::kMig));
    if (const auto gpu = read_as<GpuInfo>(document); gpu && !gpu->other_die.empty())
      dies_.emplace(label_value(document.labels, label::kNode), label_value(document.labels, label::kGpu));
    if (is_a<Attached>(document)) report_.was_attached = ++attachments_ >= report_.job.recordings;
    if (const auto port = read_as<PortInfo>(document))
      node(document.labels).ports[label_value(document.labels, label::kPort)].inventory = *port;
    if (is_a<Allocation>(document) &&
        document.valid.end >= std::min(report_.job.latest_launch, report_.lived.end))
      fill_in(report_.allocation, document.fields);
    // The mark is of the whole command, so it says nothing of a part.
    if (is_a<LargestProcess>(document) && document.valid.overlap(report_.lived) == document.valid.length()) {
      std::optional<double>& largest = largest_processes_[document.labels];
      largest = std::max(largest, from_fields<LargestProcess>(document.fields).resident_bytes);
    }
  }

  const HostHistory* host_of(const Labels& gpu) const {
    if (hosts_.empty() || host_node_ != label_value(gpu, label::kNode)) return nullptr;
    const std::string worker = roster_.inventory_of(gpu).worker;
    const auto host = worker.empty() ? std::prev(hosts_.end()) : hosts_.find(worker);
    return host == hosts_.end() ? nullptr : &host->second;
  }

  std::optional<double> share_of(const Labels& gpu) {
    const auto share = roster_.share_of(gpu);
    if (share || !report_.job.from_log) return share;
    // A log has each of a board's slices, so they are the board between them.
    return 1.0 / static_cast<double>(std::max<std::size_t>(1, slices_by_board_[board_identity(gpu)].size()));
  }

  void take_gpu(Subject subject) {
    const GpuInventory inventory = roster_.inventory_of(subject.labels);
    add_mfu_estimate(subject, rules_.gpu_name(inventory));

    const bool is_die = !inventory.other_die.empty();
    const bool is_half_a_card =
        is_die && !dies_.contains({label_value(subject.labels, label::kNode), inventory.other_die});
    const Thresholds& limits = rules_;
    GpuAssessment gpu = assess_gpu(
        subject, report_.range, company_.has_peers, host_of(subject.labels),
        is_half_a_card || (is_die && company_.has_idle_dies) ? limits_for_lone_die(limits) : limits,
        report_.true_ends(), power_budget_of(subject.labels, inventory, rules_));
    gpu.inventory = inventory;
    // Logs and earlier recordings have the whole card's on its first die.
    if (!is_die && has_two_dies(inventory.name) && subject.points(Key("gpu_power").name()).empty())
      gpu.inventory.power_counted_on = inventory.power_counted_on.value_or("");
    gpu.share = share_of(subject.labels);
    gpu.held_in = roster_.held(subject.labels);
    for (const TimeRange held : gpu.held_in) {
      gpu.held += held.length();
      const auto energy = energy_over(subject.points(Key("gpu_energy").name()),
                                      subject.points(Key("gpu_power").name()), held);
      if (!energy || !gpu.share || report_.is_snapshot()) continue;
      if (!gpu.energy) gpu.energy.emplace();
      gpu.energy->add(energy->share_of(*gpu.share));
      if (is_half_a_card) gpu.energy->is_estimate = gpu.energy->is_apportioned = true;
    }
    report_.gpus.push_back(std::move(gpu));
  }

  JobAssessment& report_;
  GpuRoster roster_;
  GpuCompany company_;
  const Rules& rules_;
  WorkloadAssessor workload_;
  std::map<std::string, NodeReport> nodes_;
  std::map<std::string, HostHistory> hosts_;
  std::string host_node_;
  std::int64_t attachments_ = 0;
  std::map<std::string, std::set<std::string>> slices_by_board_;
  std::set<std::pair<std::string, std::string>> dies_;  // By node and index, of cards that have two.
  std::map<Labels, std::optional<double>> largest_processes_;
};

// A launcher hides nothing if the ranks behind it recorded themselves into this job.
std::optional<UnseenWork> unseen_work_of(const Job& job, const std::vector<Document>& documents) {
  const auto unseen = read_all<UnseenWork>(documents);
  if (std::ssize(unseen) < std::max<std::int64_t>(1, job.recordings)) return std::nullopt;
  return unseen.front();
}

// A kernel log names a GPU by its address.
void place_logged_events(JobAssessment& job) {
  for (Event& event : job.events) {
    const std::string address = label_value(event.labels, label::kGpu),
                      node = label_value(event.labels, label::kNode);
    const auto gpu = std::find_if(job.gpus.begin(), job.gpus.end(), [&](const GpuAssessment& one) {
      const bool may_be_there = job.node_count() <= 1 || label_value(one.labels, label::kNode) == node;
      return contains(address, ":") && may_be_there && one.inventory.pci_address == address;
    });
    if (gpu != job.gpus.end()) event.labels = gpu->labels;
  }
}

// Whether "communication" was said of a GPU that turns out to have worked alone.
bool talks_to_nobody(const JobAssessment& report) {
  const auto working = std::count_if(report.gpus.begin(), report.gpus.end(),
                                     [](const GpuAssessment& gpu) { return !gpu.unused; });
  return working == 1 && job_time_by_state(report).contains(GpuState::kCommunication);
}

bool seems_hung_beside_idle_die(const JobAssessment& report) {
  return std::any_of(report.gpus.begin(), report.gpus.end(), [&](const GpuAssessment& gpu) {
    return !gpu.inventory.other_die.empty() && gpu.timeline.time_by_state().contains(GpuState::kHung) &&
           std::any_of(report.gpus.begin(), report.gpus.end(), [&](const GpuAssessment& other) {
             return !other.did_work() && is_other_die(gpu.labels, gpu.inventory, other.labels);
           });
  });
}

}  // namespace

Result<JobAssessment> assess_job(Store& store, const Job& job, const std::vector<Document>& documents,
                                 const ResolvedRange& range, const Rules& rules, UntrueByReason* untrue) {
  auto events = store.events(job);
  if (!events) return events.error();
  // An event can be noticed a moment after the job's end.
  std::erase_if(*events, [&](const Event& event) {
    return event.time < range.weighted.start ||
           (event.time > range.lived.end && range.lived.end < job.ending.time);
  });

  JobAssessment report;
  for (GpuCompany company{.has_peers = GpuRoster(documents, range.lived).size() > 1};;) {
    report = {};
    report.job = job;
    report.range = range.weighted;
    report.lived = range.lived;
    Assessor assessor(report, documents, company, rules);
    auto read = read_checked_series(store, job, {.range = range.weighted},
                                    [&](Subject subject) { assessor.take(std::move(subject)); });
    if (!read) return read.error();
    add_losses(report.job.losses, losses_of(*read));
    if (untrue) *untrue = std::move(*read);
    report.events = *events;
    assessor.finish(documents);
    const GpuCompany seen{.has_peers = company.has_peers && !talks_to_nobody(report),
                          .has_idle_dies = company.has_idle_dies || seems_hung_beside_idle_die(report)};
    if (std::exchange(company, seen) == seen) break;
  }
  place_logged_events(report);
  report.unseen_work = unseen_work_of(job, documents);
  if (auto read = assess_code(store, documents, rules, report); !read) return read.error();
  report.failure = assess_failure(store, report, documents);
  return report;
}

}  // namespace fw
