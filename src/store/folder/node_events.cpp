#include "store/folder/node_events.h"

#include "os/files.h"
#include "os/process.h"
#include "store/folder/folder_store.h"
#include "store/folder/layout.h"
#include "store/folder/recording_writer.h"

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

std::vector<std::string> recorded_nodes(const std::string& root) { return list_subfolders(root + "/nodes"); }

Result<std::vector<Event>> recorded_node_events(const std::string& root, const std::string& node,
                                                TimeRange range, Millis now) {
  std::vector<Event> all;
  for (const std::string& day : node_days(root, node, range)) {
    FolderStore store = FolderStore::of_folders(kNodePrefix + node, {day}, now);
    const auto page = store.jobs({}, {});
    if (!page) return page.error();
    if (page->jobs.empty()) continue;
    const auto events = store.events(page->jobs[0]);
    if (!events) return events.error();
    all.insert(all.end(), events->begin(), events->end());
  }
  return all;
}

}  // namespace fw
