#include "store/folder/transfer.h"

#include <set>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/process.h"
#include "store/folder/copy_job.h"
#include "store/folder/layout.h"
#include "store/recording/recording_file.h"

namespace fw {
namespace {

// The folder to add to. Its id gains a suffix if a job of another time has it.
Result<std::string> folder_for(Job& job, const std::string& root, Millis now) {
  FolderStore store(root, now);
  const std::string asked = job.id;
  for (int use = 2;; ++use) {
    const auto page = store.jobs({.id_prefix = job.id, .user = job.user}, {.limit = kAllJobs});
    if (!page) return page.error();
    const auto same = std::find_if(page->jobs.begin(), page->jobs.end(),
                                   [&](const Job& other) { return other.id == job.id; });
    if (same == page->jobs.end()) return new_job_folder(root, job);
    if (same->lifetime().meets(job.lifetime())) return store.folder_of(*same);
    job.id = fmt::format("{}.{}", asked, use);
  }
}

// Of several facts in a file the last count, so the others can stay as they are.
Result<void> rename_job(std::string& recording, const std::string& name) {
  const auto file = RecordingFile::parse(recording);
  if (!file) return file.error();
  auto& facts = (*file)->outline().facts;
  if (!facts) return {};
  facts->name = name;
  append_frame(recording, FrameType::kFacts, encode(*facts));
  return {};
}

// A bundle leaves the store, and must not take along what an earlier release failed to mask.
std::string without_secrets(std::string recording) {
  const auto frames = skip_file_header(recording);
  std::string masked;
  std::size_t copied = 0;
  scan_frames(frames.value_or(""), [&](const Frame& frame) {
    const auto facts = frame.type == FrameType::kFacts ? with_secrets_masked(frame.payload) : std::nullopt;
    if (!facts) return;
    const auto start = static_cast<std::size_t>(frame.whole.data() - recording.data());
    append_frame(masked.append(recording, copied, start - copied), FrameType::kFacts, *facts);
    copied = start + frame.whole.size();
  });
  return copied == 0 ? std::move(recording) : std::move(masked.append(recording, copied));
}

// Under names of our own: a bundle's could lead anywhere.
Result<void> stage(const Recordings& recordings, const std::string& name,
                   const std::set<std::uint64_t>& known, const std::string& folder) {
  for (const std::string& entry : recordings.names) {
    auto content = recordings.load(entry);
    if (!content) return content.error();
    if (auto renamed = name.empty() ? Result<void>() : rename_job(*content, name); !renamed) return renamed;
    const std::uint64_t hash = stable_hash(*content = without_secrets(std::move(*content)));
    if (known.contains(hash)) continue;
    const std::string node = as_file_name(std::string_view(entry).substr(0, entry.rfind('-')));
    const auto written = replace_file(fmt::format("{}/{}-{:016x}{}", folder, node, hash, kRecordingSuffix),
                                      *content, Durability::kSynced);
    if (!written) return written.error();
  }
  return {};
}

}  // namespace

Result<void> export_bundle(Store& store, const Job& job, const std::string& user, Millis now,
                           const WriteBytes& write) {
  const auto recordings = store.recordings(job);
  if (!recordings) return recordings.error();
  const auto load = [&](const std::string& name) {
    auto content = recordings->load(name);
    return content ? Result(without_secrets(std::move(*content))) : content.error();
  };
  if (!recordings->names.empty()) return write_bundle(job.id, recordings->names, load, write);

  RecordingFacts facts{job, make_job_id(random_bits())};
  if (job.scheduler.empty()) {
    facts.id = make_job_id(random_bits());
    facts.user = user;
    facts.created = now;
  }
  return write_bundle(
      facts.id, {fmt::format("log-{}{}", facts.recording, kRecordingSuffix)},
      [&](const std::string& /*name*/) { return encode_job(store, job, facts); }, write);
}

Result<std::string> import_bundle(const BundleStore& bundle, const std::string& root, const std::string& name,
                                  Millis now) {
  Job job = bundle.folder().job;
  if (!name.empty()) job.id = make_job_id(random_bits());
  const auto folder = folder_for(job, root, now);
  if (!folder) return folder.error();
  std::set<std::uint64_t> known;
  for (const std::string& path : recordings_in(*folder))
    known.insert(stable_hash(without_secrets(read_file(path).value_or(""))));

  const auto outcome = add_recordings(root, *folder, [&](const std::string& staging) {
    return stage(bundle.folder().recordings, name, known, staging);
  });
  return outcome ? Result(job.id) : outcome.error();
}

}  // namespace fw
