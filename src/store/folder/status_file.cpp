#include "store/folder/status_file.h"

#include <utility>

#include "core/job/document.h"
#include "core/job/job.h"
#include "core/limits/recording.h"
#include "os/files/files.h"
#include "store/recording/recording_file.h"

namespace fw {

std::string status_path(const std::string& root, const std::string& node) {
  return fmt::format("{}/{}/latest", statuses_folder(root), as_file_name(node));
}

std::string encode_status(const NodeStatus& status) {
  std::string bytes;
  append_file_header(bytes);
  const auto add = [&](const auto& fact) {
    append_frame(bytes, FrameType::kDocument, encode(to_document(fact)));
  };
  for (const GpuStatus& gpu : status.gpus) add(gpu);
  for (const GpuHolder& holder : status.holders) add(holder);
  for (const AgentAlert& alert : status.alerts) add(alert);
  add(status);  // Last, so that a file that was cut short lacks it.
  return bytes;
}

Result<NodeStatus> read_status(const std::string& path) {
  auto content = read_file(path, limit::kRecording.most);
  // On a network filesystem, a file that is replaced while it is open goes stale.
  if (!content) content = read_file(path, limit::kRecording.most);
  if (!content) return content.error();
  const auto file = RecordingFile::parse(std::move(*content));
  if (!file) return fail("cannot read {}: {}", printable(path), file.error().message);
  const RecordingOutline& outline = (*file)->outline();
  auto status = outline.documents.empty() ? std::nullopt : read_as<NodeStatus>(outline.documents.back());
  if (!status || !outline.losses.empty()) return fail("{} is damaged", printable(path));
  status->gpus = read_all<GpuStatus>(outline.documents);
  status->holders = read_all<GpuHolder>(outline.documents);
  status->alerts = read_all<AgentAlert>(outline.documents);
  return std::move(*status);
}

}  // namespace fw
