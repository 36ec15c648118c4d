#include "record/agent/recording_output.h"

namespace fw {

void RecordingOutput::update() {
  if (fanout_) fanout_->update(facts_);
  if (!writer_) return;
  writer_->update(facts_);
  node_.spool->follow(*writer_, facts_);
}

Result<void> RecordingOutput::write(Tick tick, const std::optional<Tick>& certain) {
  // The node's watcher gets only what no job takes, from the agent itself.
  const bool is_watched = node_.watch && facts_.agent == RecordingFacts::kOfJob;
  if (!fanout_) fanout_.emplace(facts_, node_.outbox, is_watched ? node_.watch(facts_) : nullptr);
  fanout_->write(tick, certain ? *certain : tick);
  if (!node_.spool) return {};

  tick.documents.insert(tick.documents.begin(), unwritten_.documents.begin(), unwritten_.documents.end());
  tick.events.insert(tick.events.begin(), unwritten_.events.begin(), unwritten_.events.end());
  add_losses(tick.losses, std::exchange(unwritten_, {}).losses);
  if (!writer_) {
    auto writer = node_.spool->create(facts_);
    if (!writer) {
      ++dropped_ticks_;
      unwritten_ = {.events = std::move(tick.events),
                    .documents = std::move(tick.documents),
                    .losses = std::move(tick.losses)};
      return writer.error();
    }
    writer_ = std::move(*writer);
  }
  if (node_.spool_is_full) {
    tick.batches.clear();
    tick.stacks.clear();
    ++dropped_ticks_;
  } else if (dropped_ticks_ > 0) {
    tick.losses[loss::kUnwrittenTick] += std::exchange(dropped_ticks_, 0);
  }
  return writer_->write(tick);
}

void RecordingOutput::close(Tick last, const std::optional<Ending>& ending,
                            const std::optional<Tick>& certain) {
  if (dropped_ticks_ > 0) unwritten_.losses[loss::kUnwrittenTick] += std::exchange(dropped_ticks_, 0);
  // What the disk refused stays in the writer, and is tried again by each of these.
  static_cast<void>(write(std::move(last), certain));
  if (ending) static_cast<void>(fanout_->finish_alerts(*ending));
  if (ending) fanout_->finish_remote_write(*ending);
  if (!writer_) return;
  if (ending) static_cast<void>(writer_->finish(*ending));
  static_cast<void>(writer_->close());
  node_.spool->hand_over(*writer_);
}

}  // namespace fw
