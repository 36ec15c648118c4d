#include "record/agent/node_recording.h"

#include <unistd.h>

#include <algorithm>

#include "core/hardware/gpu_info.h"
#include "core/hardware/outage.h"
#include "core/job/document.h"
#include "os/process/process.h"

namespace fw {

Tick NodeRecording::with_all_gpus(Tick tick) const {
  std::erase_if(tick.documents, is_a<GpuInfo>);
  for (const GpuInfo& gpu : node_.gpus.units()) tick.documents.push_back(to_document(gpu));
  return tick;
}

Result<void> NodeRecording::record(const Tick& machine, Millis now) {
  if (output_ && now / kDay == facts_.start / kDay)
    return std::ranges::any_of(machine.documents, is_a<GpuInfo>) ? output_->write(with_all_gpus(machine))
                                                                 : output_->write(machine);
  close(Ending{.time = now, .detached = true});
  facts_ = {{.id = as_file_name(node_.name),
             .name = "node " + node_.name,
             .created = now,
             .start = now,
             .schedule = Schedule(node_.interval)},
            make_job_id(random_bits()),
            node_.name,
            "",
            process_identity(::getpid()),
            RecordingFacts::kOfNode};
  Tick first = machine;
  first.documents = node_.inventory;
  for (const Document& document : machine.documents) {
    if (is_a<Outage>(document)) first.documents.push_back(document);
  }
  return output_.emplace(node_, facts_).write(with_all_gpus(std::move(first)));
}

void NodeRecording::close(const std::optional<Ending>& ending) {
  if (output_) output_->close({}, ending);
  output_.reset();
}

}  // namespace fw
