#include "store/folder/node_events.h"

#include "os/files/files.h"
#include "os/process/process.h"
#include "store/folder/layout.h"
#include "store/recording/recording_file.h"
#include "store/recording/recording_writer.h"

namespace fw {

Result<void> record_node_events(const std::string& root, const std::string& node,
                                const std::vector<Event>& events, Millis now) {
  const RecordingFacts facts{{.id = as_file_name(node), .name = "node " + node, .created = now, .start = now},
                             make_job_id(random_bits()),
                             node,
                             "",
                             "",
                             RecordingFacts::kOfNode};
  auto writer =
      RecordingWriter::create(fmt::format("{}/{}", node_folder(root, node), format_utc_date(now)), facts);
  if (!writer) return writer.error();
  auto written = writer->write({.events = events});
  if (written) written = writer->finish({.time = now, .detached = true});
  return written ? writer->close() : written;
}

std::vector<Event> read_node_events(const std::string& root, const std::string& node, Millis since) {
  constexpr std::uint64_t kSmallFile = 64 << 10;  // The agent's own recordings are soon far larger.
  std::vector<Event> events;
  for (const std::string& day : node_days(root, node, {since, kForever})) {
    for (const std::string& path : recordings_in(day)) {
      if (file_status(path).value_or(FileStatus{}).size > kSmallFile) continue;
      const auto file = RecordingFile::parse(read_file(path).value_or(""));
      if (!file || !(*file)->outline().facts || !(*file)->outline().facts->process.empty()) continue;
      for (const Event& event : (*file)->outline().events) {
        if (event.time >= since) events.push_back(event);
      }
    }
  }
  return events;
}

std::vector<std::string> recorded_nodes(const std::string& root) { return list_subfolders(root + "/nodes"); }

}  // namespace fw
