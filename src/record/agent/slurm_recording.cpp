#include "record/agent/slurm_recording.h"

#include "core/text.h"
#include "formats/slurm/scontrol.h"

namespace fw {
namespace {

using namespace slurm_fact;

Document allocation_of(const Labels& slurm, std::size_t gpus) {
  Labels fields = {{"platform", "slurm"}};
  for (const char* fact : {kPartition, kAccount, kQos, kNodes, kTasksPerNode, kStart, kTimeLimit}) {
    if (slurm.contains(fact)) fields[fact] = slurm.at(fact);
  }
  if (gpus > 0) fields["gpus_per_node"] = std::to_string(gpus);
  return {document_kind::kAllocation, {}, std::move(fields)};
}

bool is_interactive(std::string_view name) {
  return is_one_of(name, {"interactive", "bash", "zsh"}) || name.starts_with("sys/dashboard/") ||
         name.starts_with("jupyter");
}

}  // namespace

SlurmRecording::SlurmRecording(const AgentNode& node, const Labels& slurm, Millis start,
                               std::string recording, bool counts_from_start)
    : JobRecording(node, {{.scheduler = "slurm", .created = start, .start = start}, std::move(recording)},
                   counts_from_start),
      meter_(parse_number(label_value(slurm, "finished_cpu_seconds")).value_or(0)) {
  facts.cluster = slurm.contains(kCluster) ? slurm.at(kCluster) : node.cluster;
  facts.id = slurm_job_id(facts.cluster, slurm.at(kId));
  update(slurm);
}

void SlurmRecording::update(const Labels& slurm) {
  const bool knew_restarts = slurm_.contains(kRestarts);
  slurm_ = slurm;
  const auto fact = [&](const char* name) { return label_value(slurm_, name); };
  facts.name = fact(kName);
  facts.user = fact(kUser);
  facts.uid = parse_integer(fact(kUid));
  facts.account = fact(kAccount);
  facts.partition = fact(kPartition);
  facts.qos = fact(kQos);
  facts.reservation = fact(kReservation);
  facts.kind = is_interactive(facts.name) ? job_kind::kInteractive : job_kind::kOther;
  facts.scheduler_ids = {fact(kId)};
  if (slurm_.contains(kTypedId)) facts.scheduler_ids.push_back(fact(kTypedId));
  given_gpus = fact(kGpus);
  facts_have_changed();
  pending.documents.push_back(
      allocation_of(slurm_, fact(kGpus).empty() ? 0 : split(fact(kGpus), ',').size()));
  if (const auto restarts = parse_integer(fact(kRestarts)); restarts > 0 && !knew_restarts)
    pending.events.push_back({facts.start,
                              event_kind::kRestart,
                              {},
                              restarts,
                              "",
                              fmt::format("Slurm requeued the job; this is attempt {}", *restarts + 1)});
}

void SlurmRecording::sample_usage(const Labels& worker, Readings& out) {
  meter_.sample(worker, !gpus().empty(), out);
  out.add(worker, "cpu_request", parse_number(label_value(slurm_, kCores)));
  out.add(worker, "memory_request", parse_number(label_value(slurm_, kMemory)));
  out.add(worker, "restarts", parse_number(label_value(slurm_, kRestarts)));
}

void SlurmRecording::finish(const Ending& ending) {
  if (ending.scheduler_state == "OUT_OF_MEMORY")
    pending.events.push_back({.time = ending.time,
                              .kind = event_kind::kOomKill,
                              .labels = worker_labels(),
                              .text = "Slurm ended the job for lack of memory"});
  find_gpus();
  close(ending);
}

}  // namespace fw
