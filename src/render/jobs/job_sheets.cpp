#include "render/jobs/job_sheets.h"

#include <set>
#include "render/code/code_report.h"

#include "core/base/text.h"
#include "core/hardware/xid.h"
#include "core/job/slurm_array.h"

namespace fw {
namespace {

Cell nodes_at_fault(const Finding& finding) {
  std::set<std::string> nodes;
  for (const Labels& labels : finding.at_fault) {
    if (labels.contains(label::kNode)) nodes.insert(labels.at(label::kNode));
  }
  return std::vector<std::string>(nodes.begin(), nodes.end());
}

Cell gpus_at_fault(const Finding& finding) {
  std::vector<Labels> gpus = finding.at_fault;
  std::erase_if(gpus, [](const Labels& labels) { return !is_gpu(labels); });
  std::vector<SheetColumn<Labels>> columns;
  for (const char* name : {label::kNode, label::kGpu, label::kUuid, label::kMig})
    columns.push_back({{name}, [name](const Labels& labels) { return label_value(labels, name); }});
  return nested(sheet_of("", gpus, columns));
}

Cell ranks_at_fault(const Finding& finding) {
  std::vector<std::int64_t> ranks;
  for (const Labels& labels : finding.at_fault) {
    if (const auto rank = parse_integer(label_value(labels, label::kRank))) ranks.push_back(*rank);
  }
  return ranks;
}

}  // namespace

Sheet jobs_sheet(const std::vector<Job>& jobs) {
  using J = const Job&;
  const auto when = [](bool is_known, Millis time) { return is_known ? Instant{time} : Instant{}; };
  return sheet_of<Job>(
      "jobs", jobs,
      {{{"id"}, [](J job) { return Verbatim(job.id); }},
       {{"name"}, [](J job) { return Verbatim(job.name); }},
       {{"user"}, &Job::user},
       {{"state"}, [](J job) { return Verbatim(job_state_name(job.state)); }},
       {{"exit_code"}, [](J job) { return figure(job.ending.exit_code); }},
       {{"signal"}, [](J job) { return figure(job.ending.signal); }},
       {{"start"}, [&](J job) { return when(job.dated, job.start); }},
       {{"end"}, [&](J job) { return when(job.dated && job.has_ended(), job.ending.time); }},
       {{"duration_seconds"}, [](J job) { return figure(to_seconds(job.lifetime().length())); }},
       {{"command"}, &Job::command},
       {{"kind"}, [](J job) { return Verbatim(job.kind); }},
       {{"scheduler"}, &Job::scheduler},
       {{"cluster"}, &Job::cluster},
       {{"scheduler_id"}, [](J job) { return job.scheduler_ids.empty() ? "" : job.scheduler_ids[0]; }},
       {{"slurm_id"},
        [](J job) {
          return job.scheduler == "slurm" && !job.scheduler_ids.empty() ? job.scheduler_ids.back() : "";
        }},
       {{"scheduler_state"}, [](J job) { return job.ending.scheduler_state; }},
       {{"cancel_reason"}, [](J job) { return job.ending.cancel_reason; }},
       {{"account"}, &Job::account},
       {{"partition"}, &Job::partition},
       {{"qos"}, &Job::qos},
       {{"reservation"}, &Job::reservation},
       {{"simulated"}, [](J job) { return boolean(job.simulated); }},
       {{"endless"}, [](J job) { return boolean(job.endless); }},
       {{"tags"}, [](J job) { return std::vector<std::string>(job.tags.begin(), job.tags.end()); }},
       {{"array"}, slurm_array_of}});
}

Sheet job_record(const Job& job) {
  Sheet record = jobs_sheet({job});
  record.key = "job";
  record.is_record = true;
  return record;
}

Sheet judged_job_record(std::string key, const Job& job, const Verdict& verdict) {
  Sheet record = job_record(job);
  record.key = std::move(key);
  record.append_columns(
      record_of("", {{"verdict", nested(record_of("", {{"state", Verbatim(verdict.state)},
                                                       {"headline", Verbatim(verdict.headline)},
                                                       {"cause", Verbatim(cause_name(verdict.cause))},
                                                       {"site", site_cell(verdict.site)}}))}}));
  return record;
}

Verbatim start_cell(const Job& job) {
  return Verbatim(job.dated ? format_local_time(job.start).substr(0, 16) : "-");
}

Sheet findings_sheet(std::string key, const std::vector<Finding>& findings) {
  return sheet_of<Finding>(
      std::move(key), findings,
      {{{"id"}, [](const Finding& finding) { return std::string(finding.id.name()); }},
       {{"severity"}, [](const Finding& finding) { return Verbatim(severity_name(finding.severity)); }},
       {{"message"}, [](const Finding& finding) { return Verbatim(finding.message); }},
       {{"advice"}, [](const Finding& finding) { return Verbatim(finding.advice); }},
       {{"nodes"}, nodes_at_fault},
       {{"gpus"}, gpus_at_fault},
       {{"ranks"}, ranks_at_fault}});
}

Sheet job_events_sheet(const std::vector<Event>& events) {
  using E = const Event&;
  return sheet_of<Event>(
      "events", events,
      {{{"time"}, [](E event) { return Instant{event.time}; }},
       {{"kind"}, [](E event) { return Verbatim(event.kind); }},
       {{"node"}, label_cell(label::kNode)},
       {{"worker"}, label_cell(label::kWorker)},
       {{"gpu"}, label_cell(label::kGpu)},
       {{"code"}, [](E event) { return figure(event.code); }},
       {{"class"}, [](E event) { return std::string(fault_class_name(event.fault_class)); }},
       {{"text"}, [](E event) { return Verbatim(event.text); }},
       {{"uuid"}, label_cell(label::kUuid)},
       {{"action"}, [](E event) { return std::string(action_for(event)); }}});
}

}  // namespace fw
