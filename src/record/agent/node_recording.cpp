#include "record/agent/node_recording.h"

#include <unistd.h>

#include "os/process.h"

namespace fw {

Result<void> NodeRecording::record(const Tick& machine, Millis now) {
  if (node_.spool_is_full) return {};
  if (writer_ && now / kDay == day_) return writer_->write(machine);
  close(now);
  RecordingFacts facts{{.id = as_file_name(node_.name),
                        .name = "node " + node_.name,
                        .created = now,
                        .start = now,
                        .schedule = Schedule(node_.interval)},
                       make_job_id(random_bits()),
                       node_.name,
                       "",
                       process_identity(::getpid()),
                       RecordingFacts::kOfNode};
  auto writer = node_.spool->create(facts);
  if (!writer) return writer.error();
  writer_ = std::move(*writer);
  day_ = now / kDay;
  Tick first = machine;
  first.documents = node_.inventory;
  first.documents.insert(first.documents.end(), node_.gpus.units().begin(), node_.gpus.units().end());
  return writer_->write(first);
}

void NodeRecording::close(Millis now) {
  if (!writer_) return;
  static_cast<void>(writer_->finish({.time = now, .detached = true}));
  static_cast<void>(writer_->close());
  node_.spool->hand_over(*writer_);
  writer_.reset();
}

}  // namespace fw
