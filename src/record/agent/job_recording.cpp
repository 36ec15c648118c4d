#include "record/agent/job_recording.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/hardware/node_info.h"
#include "core/job/document.h"
#include "os/process/process.h"

namespace fw {
namespace {

// Whether a job with these GPUs has to do with the subject. A slice's power and clocks are its board's.
bool is_about(const std::vector<Labels>& gpus, const Labels& labels) {
  if (!is_gpu(labels)) return !gpus.empty() || !labels.contains(label::kDriver);
  return std::any_of(gpus.begin(), gpus.end(), [&](const Labels& gpu) {
    return gpu == labels ||
           (!labels.contains(label::kMig) &&
            label_value(gpu, label::kGpu) == label_value(labels, label::kGpu) &&
            (!labels.contains(label::kUuid) || board_identity(gpu) == board_identity(labels)));
  });
}

}  // namespace

JobRecording::JobRecording(const AgentNode& node, RecordingFacts first_facts, bool counts_from_start)
    : facts(std::move(first_facts)),
      node_(node),
      output_(node, facts),
      oom_kills_(fmt::format("{}/oom-kills/{}", node.state_folder, facts.recording)),
      owes_baseline_(counts_from_start) {
  facts.schedule = Schedule(node.interval);
  facts.node = node.name;
  facts.process = process_identity(::getpid());
  facts.agent = RecordingFacts::kOfJob;
}

Labels JobRecording::worker_labels() const {
  return {{label::kNode, facts.node}, {label::kWorker, facts.worker.empty() ? facts.node : facts.worker}};
}

void JobRecording::write_gpus() {
  const bool had_none = !records_gpus();
  for (GpuInfo& gpu : held_.take_changes()) {
    if (had_none) last_machine_sample_ = -kForever;
    if (!facts.worker.empty()) gpu.worker = facts.worker;
    pending.documents.push_back(to_document(gpu));
    inventory_written_ = 0;  // The driver's is of interest now.
  }
}

void JobRecording::claim(const GpuInfo& unit) {
  if (!held_.see_process_on(unit)) return;
  note_process_on(unit);
  write_gpus();
}

bool JobRecording::find_gpus() {
  if (!node_.knows_all_gpus) return false;
  name_gpus(node_.gpus);
  const std::string list = given_gpus + numbered_gpus + numbering_doubt;
  if (list == resolved_list_) return false;
  std::vector<std::string> unknown;
  held_.give(node_.gpus.resolve(given_gpus, unknown));
  held_.give_by_number(node_.gpus.resolve(numbered_gpus, unknown), numbering_doubt);
  write_gpus();
  if (unknown.empty()) resolved_list_ = list;
  // The first time, the agent looks at the node again.
  if (!unknown.empty() && ++failed_searches_ == 2)
    pending.events.push_back({.time = facts.start,
                              .kind = event_kind::kGpuNotFound,
                              .labels = {{label::kNode, node_.name}},
                              .text = fmt::format("{} gave the job GPU {}, which the node does not show",
                                                  facts.worker.empty() ? "Slurm" : "The kubelet",
                                                  printable(join(unknown, ", ")))});
  return !unknown.empty();
}

bool JobRecording::mark_shared(const Labels& gpu, Millis time) {
  if (!shared_.insert(gpu).second) return false;
  pending.events.push_back(
      {.time = time, .kind = event_kind::kGpuShared, .labels = gpu, .text = "Another job has this GPU too"});
  return true;
}

bool JobRecording::concerns(const Labels& labels) const { return is_about(held_.certain(), labels); }

bool JobRecording::only_guesses(const Labels& gpu) const {
  return std::ranges::count(held_.all(), gpu) > std::ranges::count(gpus(), gpu);
}

std::vector<GpuHolder> JobRecording::holdings() const {
  std::vector<GpuHolder> all;
  all.reserve(gpus().size());
  for (const Labels& gpu : gpus())
    all.push_back({gpu, facts.id, facts.user, facts.account, facts.partition, facts.start, facts.simulated});
  return all;
}

void JobRecording::add_machine(const Tick& machine, Millis time) {
  for (; inventory_written_ < node_.inventory.size(); ++inventory_written_) {
    const Document& document = node_.inventory[inventory_written_];
    if (!is_a<DriverInfo>(document) || records_gpus()) pending.documents.push_back(document);
  }
  for (const Batch& batch : machine.batches) {
    if (!is_about(held_.all(), batch.labels) || batch.time < facts.start) continue;
    Batch& own = pending.batches.emplace_back(batch);
    if (own.labels.contains(label::kWorker)) own.labels[label::kWorker] = worker_labels()[label::kWorker];
    // A gauge that reaches back before the start tells of the job before.
    if (last_machine_sample_ < facts.start)
      std::erase_if(own.readings,
                    [](const Reading& reading) { return reading.metric->kind != Kind::kCounter; });
    for (Reading& reading : own.readings) {
      if (reading.metric == &Key("gpu_xid_errors").metric())
        reading.value =
            std::max(0.0, reading.value - earlier_xids_.try_emplace(own.labels, reading.value).first->second);
    }
  }
  for (const Event& event : machine.events) {
    if (takes(event)) pending.events.push_back(event);
  }
  if (records_gpus()) add_losses(pending.losses, machine.losses);
  last_machine_sample_ = time;
}

std::optional<Tick> JobRecording::certain_part() const {
  if (held_.all().size() == gpus().size()) return std::nullopt;
  Tick certain = pending;
  std::erase_if(certain.batches, [&](const Batch& batch) { return !concerns(batch.labels); });
  return certain;
}

void JobRecording::follow_stacks(Millis now) {
  // What root or a hook runs in a Slurm job is not for the job's user to see. All of a pod is its owner's.
  if (!node_.reads_stacks || (facts.scheduler == "slurm" && !facts.uid)) return;
  if (!stacks_)
    stacks_.emplace(StackOptions{.choice = StackOptions::Choice::kOn}, node_.host_root, worker_labels(), now);
  ProcessScope scope = process_scope();
  if (facts.uid) scope.user = static_cast<uid_t>(*facts.uid);
  stacks_->follow(std::move(scope));
}

Result<void> JobRecording::record(const Tick& machine, const SampleRequest& request) {
  add_machine(machine, request.time);

  Labels worker = worker_labels();
  worker[label::kPart] = label::kWholePart;
  Readings usage(request);
  sample_usage(worker, usage);
  oom_kills_.drop_retold_reports(pending);
  oom_kills_.drop_retold_counts(usage.tick);
  const auto has_cpu_time = [](const Batch& batch) {
    return std::any_of(batch.readings.begin(), batch.readings.end(),
                       [](const Reading& reading) { return reading.metric == &Key("cpu_time").metric(); });
  };
  if (std::any_of(usage.tick.batches.begin(), usage.tick.batches.end(), has_cpu_time) &&
      std::exchange(owes_baseline_, false))
    pending.batches.push_back({worker, {{&Key("cpu_time").metric(), 0}}, facts.start, 0});
  for (const Batch& batch : usage.tick.batches) latest_.take(batch, node_.interval);
  pending.batches.insert(pending.batches.end(), usage.tick.batches.begin(), usage.tick.batches.end());
  pending.events.insert(pending.events.end(), usage.tick.events.begin(), usage.tick.events.end());
  if (stacks_) stacks_->take(request, pending);
  const auto certain = certain_part();
  return output_.write(std::exchange(pending, {}), certain);
}

void JobRecording::close(const std::optional<Ending>& ending) {
  add_machine({}, last_machine_sample_);
  oom_kills_.drop_retold_reports(pending);
  if (ending) oom_kills_.forget();
  if (stacks_)
    stacks_->take({.time = ending ? ending->time : wall_time(), .interval = node_.interval, .ending = ending},
                  pending);
  const auto certain = certain_part();
  output_.close(std::exchange(pending, {}), ending, certain);
}

JobSnapshot JobRecording::snapshot() const { return {facts, gpus(), latest_, details(), held_.shares()}; }

}  // namespace fw
