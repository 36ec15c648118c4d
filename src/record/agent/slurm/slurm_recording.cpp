#include "record/agent/slurm/slurm_recording.h"

#include "core/base/text.h"
#include "core/job/allocation.h"
#include "core/job/document.h"
#include "formats/slurm/scontrol.h"
#include "sources/schedulers/slurm/slurm_gpus.h"

namespace fw {
namespace {

Allocation allocation_of(const SlurmJob& slurm) {
  const std::string gpus = slurm.gpu_list();
  return {.platform = "slurm",
          .partition = slurm.partition,
          .account = slurm.account,
          .qos = slurm.qos,
          .nodes = slurm.nodes,
          .tasks_per_node = slurm.tasks_per_node,
          .gpus_per_node = gpus.empty() ? "" : std::to_string(split(gpus, ',').size()),
          .start = slurm.start,
          .time_limit = slurm.time_limit};
}

bool is_interactive(std::string_view name) {
  return is_one_of(name, {"interactive", "bash", "zsh"}) || name.starts_with("sys/dashboard/") ||
         name.starts_with("jupyter");
}

}  // namespace

SlurmRecording::SlurmRecording(const AgentNode& node, const SavedSlurmJob& slurm, Millis start,
                               bool counts_from_start)
    : JobRecording(node, {{.scheduler = "slurm", .created = start, .start = start}, slurm.recording},
                   counts_from_start),
      gpus_in_use_(slurm.gpus_in_use),
      meter_(slurm.finished_cpu_seconds.value_or(0)) {
  facts.cluster = slurm.cluster.empty() ? node.cluster : slurm.cluster;
  facts.id = slurm_job_id(facts.cluster, slurm.id);
  update(slurm);
}

void SlurmRecording::update(const SlurmJob& slurm) {
  const bool knew_restarts = !slurm_.restarts.empty();
  has_named_gpus_ &= slurm_.gpu_list() == slurm.gpu_list() && slurm_.shares == slurm.shares;
  slurm_ = slurm;
  facts.name = slurm_.name;
  facts.user = slurm_.user;
  facts.uid = parse_integer(slurm_.uid);
  facts.account = slurm_.account;
  facts.partition = slurm_.partition;
  facts.qos = slurm_.qos;
  facts.reservation = slurm_.reservation;
  facts.kind = is_interactive(facts.name) ? job_kind::kInteractive : job_kind::kOther;
  facts.scheduler_ids = {slurm_.id};
  if (!slurm_.typed_id.empty()) facts.scheduler_ids.push_back(slurm_.typed_id);
  facts_have_changed();
  pending.documents.push_back(to_document(allocation_of(slurm_)));
  if (const auto restarts = parse_integer(slurm_.restarts); restarts > 0 && !knew_restarts)
    pending.events.push_back({facts.start,
                              event_kind::kRestart,
                              {},
                              restarts,
                              FaultClass::kUnknown,
                              fmt::format("Slurm requeued the job; this is attempt {}", *restarts + 1)});
}

void SlurmRecording::number_gpus_by(Result<NodeGres> gres, std::string gpu_order) {
  gres_ = std::move(gres);
  gpu_order_ = std::move(gpu_order);
  has_named_gpus_ = false;
}

bool SlurmRecording::may_share_gpus() const { return gres_ && *gres_ && shares_gpus(**gres_); }

// `said` is an entry of SlurmJob::shares, or empty while the controller has not answered.
std::string SlurmRecording::share_of(std::string_view said, const std::string& gpu,
                                     const GpuTable& table) const {
  if (said == SlurmJob::kWholeGpu || (said.empty() && !may_share_gpus())) return "";
  if (parse_number(said)) return std::string(said);
  const std::size_t colon = said.find(':');
  const auto count = parse_number(said.substr(colon + 1));
  const auto whole =
      count && *gres_ ? parts_of_gpu(**gres_, said.substr(0, colon), gpu, table.units()) : std::nullopt;
  if (!whole || !(count > 0.0) || *count > static_cast<double>(*whole)) return "unknown";
  return fmt::format("{}", *count / static_cast<double>(*whole));
}

void SlurmRecording::name_gpus(const GpuTable& table) {
  if (has_named_gpus_ || !gres_) return;
  std::vector<std::string> unknown, named, numbered;
  for (const GpuTable::Grant& seen : table.resolve(gpus_in_use_, unknown)) claim(seen.unit);
  const std::string list = slurm_.gpu_list();
  const auto entries = split(list, ','), shares = split(slurm_.shares, ',');
  const NamedGpus gpus = name_slurm_gpus(list, *gres_, table.units(), gpu_order_);
  for (std::size_t i = 0; i < gpus.names.size(); ++i) {
    const std::string share = share_of(i < shares.size() ? shares[i] : "", gpus.names[i], table);
    (parse_integer(entries[i]) ? numbered : named)
        .push_back(gpus.names[i] + (share.empty() ? "" : "=" + share));
  }
  given_gpus = join(named, ",");
  numbered_gpus = join(numbered, ",");
  numbering_doubt = gpus.doubt;
  // Otherwise the node may yet show more.
  unknown.clear();
  table.resolve(join(gpus.names, ","), unknown);
  has_named_gpus_ = unknown.empty() && gpus.doubt.empty();
}

void SlurmRecording::note_process_on(const GpuInfo& unit) {
  const std::string uuid = unit.uuid();
  if (!contains(gpus_in_use_, uuid)) gpus_in_use_ += (gpus_in_use_.empty() ? "" : ",") + uuid;
}

void SlurmRecording::sample_usage(const Labels& worker, Readings& out) {
  meter_.sample(worker, records_gpus(), out);
  out.add(worker, "cpu_request", parse_number(slurm_.cores));
  out.add(worker, "memory_request", parse_number(slurm_.memory));
  out.add(worker, "restarts", parse_number(slurm_.restarts));
}

void SlurmRecording::finish(const Ending& ending) {
  const CgroupMeter& cgroup = meter_.cgroup_meter();
  for (Batch& batch : cgroup.last_totals(ending.time)) pending.batches.push_back(std::move(batch));
  if (ending.scheduler_state == "OUT_OF_MEMORY" && !cgroup.has_oom_kill())
    pending.events.push_back({.time = ending.time,
                              .kind = event_kind::kOomKill,
                              .labels = worker_labels(),
                              .text = "Slurm ended the job for lack of memory"});
  find_gpus();
  close(ending);
}

}  // namespace fw
