#include "record/run/job_output.h"

#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "store/folder/layout.h"
#include "store/folder/spare_store.h"

namespace fw {

JobOutput::JobOutput(const RunPlan& plan, MessageCallback on_message)
    : plan_(plan),
      on_message_(std::move(on_message)),
      facts_(plan.facts),
      spare_store_(spare_store(plan.options.environment)) {
  facts_.process = process_identity(::getpid());
  const auto opened = open_in(plan.options.store);
  if (opened) return;
  const bool spared = prepare_spare_store(spare_store_, plan.options.store) && open_in(spare_store_);
  on_message_(fmt::format("{}. {}", opened.error().message,
                          spared ? fmt::format("Recording to {} instead.", printable(spare_store_))
                                 : "The job runs, but is not recorded."));
}

std::string JobOutput::folder_in(const std::string& store) {
  facts_.id = plan_.facts.id;
  return plan_.id_is_shared ? shared_job_folder(store, facts_) : new_job_folder(store, facts_);
}

Result<void> JobOutput::open_in(const std::string& store) {
  if (store.empty()) return fail("there is no store: HOME is not set, nor is FLOPWATCH_STORE");
  store_ = store;
  folder_ = folder_in(store);
  auto writer = RecordingWriter::create(folder_, facts_);
  if (!writer) return writer.error();
  writer_ = std::move(*writer);
  link_to_folder();
  return {};
}

void JobOutput::link_to_folder() const {
  const std::string& link = plan_.folder_link;
  if (link.empty()) return;
  std::error_code failure;
  if (std::filesystem::is_symlink(link, failure)) std::filesystem::remove(link, failure);
  std::filesystem::create_symlink(std::filesystem::absolute(folder_, failure), link, failure);
  if (failure) on_message_(fmt::format("cannot make the link {}: {}.", printable(link), failure.message()));
}

void JobOutput::write(const Tick& tick) {
  const RunOptions& options = plan_.options;
  const auto written = writer_->write(tick);
  if (!fanout_) {
    if (options.engine.write_url) outbox_.emplace(Outbox::of_this_process(options.engine, on_message_));
    const SharedJob shared = plan_.launch.ranks > 1 ? SharedJob{folder_, plan_.launch.launch_id}
                                                    : SharedJob{options.id.empty() ? "" : folder_};
    fanout_.emplace(facts_, outbox_ ? &*outbox_ : nullptr,
                    options.watch ? options.watch(facts_, shared, on_message_) : nullptr);
  }
  fanout_->write(tick, tick);
  if (outbox_ && time_since_boot() - last_sealed_ >= kSecond / 2) {
    outbox_->seal();
    last_sealed_ = time_since_boot();
  }
  if (written || std::exchange(told_of_failure_, true)) return;
  on_message_(fmt::format("{}. The job goes on, and samples wait in memory.", written.error().message));
}

bool JobOutput::rescue(const Error& cause) {
  const std::string folder = new_job_folder(spare_store_, facts_);
  if (store_ == spare_store_ || !prepare_spare_store(spare_store_, plan_.options.store) ||
      !writer_->move_to(folder)) {
    on_message_(fmt::format("{}. The recording is incomplete.", cause.message));
    return false;
  }
  on_message_(
      fmt::format("{}. The whole recording is in {} instead.", cause.message, printable(spare_store_)));
  store_ = spare_store_;
  folder_ = folder;
  link_to_folder();
  return true;
}

bool JobOutput::finish(const Ending& ending) {
  fanout_->finish_remote_write(ending);
  if (outbox_) outbox_->seal();
  const auto finished = writer_->finish(ending);
  if (finished && !path_exists(folder_))
    return rescue(fail("{} was removed while the job ran", printable(folder_)));
  return finished || rescue(finished.error());
}

void JobOutput::wait_for_delivery(const std::optional<Ending>& ending) {
  constexpr Millis kPatience = 700;
  const Millis began = time_since_boot();
  if (const auto told = ending ? fanout_->finish_alerts(*ending) : Result<void>(); !told)
    on_message_(told.error().message + ".");
  if (!outbox_) return;
  outbox_->flush(kPatience - (time_since_boot() - began));
  if (outbox_->health().waiting > 0)
    on_message_("the engine does not have all of this job yet. The next flopwatch run sends the rest.");
}

void JobOutput::close() {
  if (const auto closed = writer_->close(); !closed) rescue(closed.error());
}

}  // namespace fw
