#include "record/agent/job_recording.h"

#include <unistd.h>

#include <algorithm>

#include "core/text.h"
#include "formats/slurm/scontrol.h"
#include "os/process.h"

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

JobRecording::JobRecording(const AgentNode& node, const Labels& facts, Millis start, std::string recording,
                           bool counts_from_start)
    : node_(node),
      worker_{{label::kNode, node.name}, {label::kWorker, node.name}, {label::kPart, label::kWholePart}},
      meter_(parse_number(label_value(facts, "finished_cpu_seconds")).value_or(0)) {
  facts_.scheduler = "slurm";
  facts_.cluster = facts.contains(kCluster) ? facts.at(kCluster) : node.cluster;
  facts_.id = slurm_job_id(facts_.cluster, facts.at(kId));
  facts_.created = facts_.start = start;
  facts_.schedule = Schedule(node.interval);
  facts_.recording = std::move(recording);
  facts_.node = node.name;
  facts_.process = process_identity(::getpid());
  facts_.agent = RecordingFacts::kOfJob;
  owes_baseline_ = counts_from_start;
  update(facts);
}

void JobRecording::update(const Labels& facts) {
  const bool knew_restarts = slurm_.contains(kRestarts);
  slurm_ = facts;
  const auto fact = [&](const char* name) { return label_value(slurm_, name); };
  facts_.name = fact(kName);
  facts_.user = fact(kUser);
  facts_.uid = parse_integer(fact(kUid));
  facts_.account = fact(kAccount);
  facts_.partition = fact(kPartition);
  facts_.qos = fact(kQos);
  facts_.reservation = fact(kReservation);
  facts_.kind = is_interactive(facts_.name) ? job_kind::kInteractive : job_kind::kOther;
  facts_.scheduler_ids = {fact(kId)};
  if (slurm_.contains(kTypedId)) facts_.scheduler_ids.push_back(fact(kTypedId));
  if (writer_) {
    writer_->update(facts_);
    node_.spool->follow(*writer_, facts_);
  }
  pending_.documents.push_back(
      allocation_of(slurm_, fact(kGpus).empty() ? 0 : split(fact(kGpus), ',').size()));
  if (const auto restarts = parse_integer(fact(kRestarts)); restarts > 0 && !knew_restarts)
    pending_.events.push_back({facts_.start,
                               event_kind::kRestart,
                               {},
                               restarts,
                               "",
                               fmt::format("Slurm requeued the job; this is attempt {}", *restarts + 1)});
}

void JobRecording::add_gpu(Document unit, const char* attribution, std::optional<double> share) {
  const bool is_new = std::count(gpus_.begin(), gpus_.end(), unit.labels) == 0;
  if (!is_new && !share) return;
  if (is_new) gpus_.push_back(unit.labels);
  if (is_new && gpus_.size() == 1) last_machine_sample_ = -kForever;
  unit.fields["attribution"] = attribution;
  if (share) unit.fields["share"] = fmt::format("{}", *share);
  pending_.documents.push_back(std::move(unit));
  inventory_written_ = 0;  // The driver's is of interest now.
}

void JobRecording::claim(const Document& unit) { add_gpu(unit, "process", std::nullopt); }

bool JobRecording::find_gpus() {
  const std::string list = label_value(slurm_, kGpus);
  if (list == resolved_list_ || !node_.knows_all_gpus) return false;
  std::vector<std::string> unknown;
  for (auto& [unit, share] : node_.gpus.resolve(list, unknown)) add_gpu(std::move(unit), "allocated", share);
  if (unknown.empty()) resolved_list_ = list;
  // The first time, the agent looks at the node again.
  if (!unknown.empty() && ++failed_searches_ == 2)
    pending_.events.push_back({.time = facts_.start,
                               .kind = event_kind::kGpuNotFound,
                               .labels = {{label::kNode, node_.name}},
                               .text = fmt::format("Slurm gave the job GPU {}, which the node does not show",
                                                   printable(join(unknown, ", ")))});
  return !unknown.empty();
}

bool JobRecording::mark_shared(const Labels& gpu, Millis time) {
  if (!shared_.insert(gpu).second) return false;
  pending_.events.push_back(
      {.time = time, .kind = event_kind::kGpuShared, .labels = gpu, .text = "Another job has this GPU too"});
  return true;
}

// A slice's power and clocks are its board's.
bool JobRecording::concerns(const Labels& labels) const {
  if (!is_gpu(labels)) return !gpus_.empty() || !labels.contains(label::kDriver);
  return std::any_of(gpus_.begin(), gpus_.end(), [&](const Labels& gpu) {
    return gpu == labels ||
           (!labels.contains(label::kMig) &&
            label_value(gpu, label::kGpu) == label_value(labels, label::kGpu) &&
            (!labels.contains(label::kUuid) || board_identity(gpu) == board_identity(labels)));
  });
}

void JobRecording::add_machine(const Tick& machine, Millis time) {
  for (; inventory_written_ < node_.inventory.size(); ++inventory_written_) {
    const Document& document = node_.inventory[inventory_written_];
    if (document.kind != document_kind::kDriver || !gpus_.empty()) pending_.documents.push_back(document);
  }
  for (const Batch& batch : machine.batches) {
    if (!concerns(batch.labels) || batch.time < facts_.start) continue;
    Batch& own = pending_.batches.emplace_back(batch);
    // A gauge that reaches back before the start tells of the job before.
    if (last_machine_sample_ < facts_.start)
      std::erase_if(own.readings,
                    [](const Reading& reading) { return reading.metric->kind != Kind::kCounter; });
    for (Reading& reading : own.readings) {
      if (reading.metric == &Key("gpu_xid_errors").metric())
        reading.value =
            std::max(0.0, reading.value - earlier_xids_.try_emplace(own.labels, reading.value).first->second);
    }
  }
  for (const Event& event : machine.events) {
    if (concerns(event.labels) && last_machine_sample_ >= facts_.start) pending_.events.push_back(event);
  }
  if (!gpus_.empty()) add_losses(pending_.losses, machine.losses);
  last_machine_sample_ = time;
}

Result<void> JobRecording::record(const Tick& machine, const Occasion& occasion) {
  add_machine(machine, occasion.time);

  Readings usage(occasion);
  meter_.sample(worker_, !gpus_.empty(), usage);
  if (!usage.tick.batches.empty() && std::exchange(owes_baseline_, false))
    pending_.batches.push_back({worker_, {{&Key("cpu_time").metric(), 0}}, facts_.start, 0});
  usage.add(worker_, "cpu_request", parse_number(label_value(slurm_, kCores)));
  usage.add(worker_, "memory_request", parse_number(label_value(slurm_, kMemory)));
  usage.add(worker_, "restarts", parse_number(label_value(slurm_, kRestarts)));
  for (const Batch& batch : usage.tick.batches) latest_.take(batch, node_.interval);
  pending_.batches.insert(pending_.batches.end(), usage.tick.batches.begin(), usage.tick.batches.end());
  pending_.events.insert(pending_.events.end(), usage.tick.events.begin(), usage.tick.events.end());
  return write();
}

Result<void> JobRecording::write() {
  if (!writer_) {
    auto writer = node_.spool->create(facts_);
    if (writer) writer_ = std::move(*writer);
    if (!writer) {
      pending_.batches.clear();
      ++pending_.losses[loss::kUnwrittenTick];
      return writer.error();
    }
  }
  if (node_.spool_is_full) {
    pending_.batches.clear();
    ++unwritten_ticks_;
  } else if (unwritten_ticks_ > 0) {
    pending_.losses[loss::kUnwrittenTick] += std::exchange(unwritten_ticks_, 0);
  }
  return writer_->write(std::exchange(pending_, {}));
}

void JobRecording::close(const std::optional<Ending>& ending) {
  add_machine({}, last_machine_sample_);
  if (unwritten_ticks_ > 0) pending_.losses[loss::kUnwrittenTick] += std::exchange(unwritten_ticks_, 0);
  if (ending && ending->scheduler_state == "OUT_OF_MEMORY")
    pending_.events.push_back({.time = ending->time,
                               .kind = event_kind::kOomKill,
                               .labels = {{label::kNode, node_.name}, {label::kWorker, node_.name}},
                               .text = "Slurm ended the job for lack of memory"});
  // What the disk refused stays in the writer, and is tried again by each of these.
  static_cast<void>(write());
  if (!writer_) return;
  if (ending) static_cast<void>(writer_->finish(*ending));
  static_cast<void>(writer_->close());
  node_.spool->hand_over(*writer_);
}

JobSnapshot JobRecording::snapshot() const { return {facts_, gpus_, latest_, meter_.details()}; }

}  // namespace fw
