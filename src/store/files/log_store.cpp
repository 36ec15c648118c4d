#include "store/files/log_store.h"

#include <utility>
#include "core/text.h"
#include "formats/logs/log_reader.h"
#include "os/files.h"
#include "store/folder/bundle.h"
#include "store/subjects.h"

namespace fw {
namespace {

struct NamedLog {
  std::string path;
  GpuLog log;
};

std::string stem(std::string_view path) {
  std::string_view name = path == "-" ? "stdin" : base_name(path);
  for (const std::string_view suffix :
       {".gz", ".csv", ".tsv", ".log", ".txt", ".json", ".jsonl", ".xml", ".prom"}) {
    if (name.size() > suffix.size() && name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::string(name);
}

Result<GpuLog> read_log(const std::string& path, const LogOptions& options, const ColumnChoices& choices) {
  LogReader reader(options, choices);
  const auto in_file = [&](const Error& error) { return fail("{}: {}", printable(path), error.message); };
  bool is_first = true;
  const auto read =
      read_chunks(path == "-" ? "/dev/stdin" : path, [&](std::string_view bytes) -> Result<void> {
        if (std::exchange(is_first, false) && starts_bundle(bytes))
          return in_file(fail("this is a bundle. Name its file, and no other"));
        const auto fed = reader.feed(bytes);
        return fed ? fed : in_file(fed.error());
      });
  if (!read) return read.error();
  auto log = reader.finish();
  if (!log) return in_file(log.error());
  return log;
}

Result<void> read_folder(const std::string& folder, const LogOptions& options, const ColumnChoices& choices,
                         std::vector<NamedLog>& logs) {
  const auto names = list_directory(folder);
  if (!names) return names.error();
  const std::size_t before = logs.size();
  std::vector<std::string> problems;
  for (const std::string& name : *names) {
    const std::string path = fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
    if (name.starts_with('.') || !file_status(path).value_or(FileStatus{}).is_regular) continue;
    auto log = read_log(path, options, choices);
    if (log) logs.push_back({path, std::move(*log)});
    if (!log) problems.push_back(log.error().message);
  }
  if (logs.size() == before)
    return fail("{} holds no log that can be read{}", printable(folder),
                problems.empty() ? "" : ". " + problems[0]);
  constexpr std::size_t kMostNamed = 5;
  GpuLog& last = logs.back().log;
  for (std::size_t i = 0; i < std::min(problems.size(), kMostNamed); ++i)
    last.documents.push_back(note("Passed over " + problems[i]));
  if (!problems.empty()) last.losses[loss::kUnreadableFile] += std::ssize(problems);
  return {};
}

void relabel(GpuLog& log, const std::function<void(Labels&)>& change) {
  for (Series& series : log.series) change(series.info.labels);
  for (Event& event : log.events) change(event.labels);
  for (Document& document : log.documents) {
    if (is_gpu(document.labels)) change(document.labels);
  }
}

// Two logs with the same metric of the same GPU at the same time cannot be of one machine.
bool any_collide(const std::vector<NamedLog>& logs) {
  std::map<std::string, std::vector<TimeRange>> spans;
  for (const NamedLog& named : logs) {
    for (const Series& series : named.log.series) {
      if (series.info.labels.contains(label::kUuid) || series.info.labels.contains(label::kNode)) continue;
      auto& others = spans[subject_identity(series.info.labels) + series.info.key];
      if (std::any_of(others.begin(), others.end(), [&](TimeRange other) {
            return other.overlap(named.log.span) > 0 || other == named.log.span;
          }))
        return true;
      others.push_back(named.log.span);
    }
  }
  return false;
}

void name_nodes_after_files(std::vector<NamedLog>& logs) {
  std::map<std::string, int> uses;
  for (const NamedLog& named : logs) ++uses[stem(named.path)];
  for (NamedLog& named : logs) {
    const std::string node = uses[stem(named.path)] == 1 ? stem(named.path) : named.path;
    relabel(named.log, [&](Labels& labels) { labels.try_emplace(label::kNode, node); });
  }
  logs[0].log.documents.push_back(
      note("The logs overlap in time, so each was read as a node of its own, named after its file."));
}

Job job_of(const std::vector<NamedLog>& logs, const std::vector<std::string>& paths) {
  Job job;
  job.name = stem(paths[0]) + (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
  job.id = paths[0];
  job.from_log = true;
  job.state = JobState::kImported;
  job.dated = logs[0].log.dated;
  job.start = kForever;
  job.ending.time = -kForever;
  Millis interval = kForever;
  for (const NamedLog& named : logs) {
    job.start = std::min(job.start, named.log.span.start);
    job.ending.time = std::max(job.ending.time, named.log.span.end);
    interval = std::min(interval, named.log.interval);
    job.simulated |= named.log.simulated;
    add_losses(job.losses, named.log.losses);
  }
  job.schedule = Schedule(interval);
  job.created = job.latest_launch = job.start;
  return job;
}

}  // namespace

Result<LogStore> LogStore::read(const std::vector<std::string>& paths, const LogOptions& options) {
  const auto choices = ColumnChoices::parse(options.columns);
  if (!choices) return choices.error();
  std::vector<NamedLog> logs;
  for (const std::string& path : paths) {
    if (file_status(path).value_or(FileStatus{}).is_directory) {
      if (auto read = read_folder(path, options, *choices, logs); !read) return read.error();
      continue;
    }
    auto log = read_log(path, options, *choices);
    if (!log) return log.error();
    logs.push_back({path, std::move(*log)});
  }
  const auto undated =
      std::find_if(logs.begin(), logs.end(), [](const NamedLog& named) { return !named.log.dated; });
  if (undated != logs.end() &&
      std::any_of(logs.begin(), logs.end(), [](const NamedLog& named) { return named.log.dated; })) {
    return fail("{} has no dates, unlike the other logs. Say when it begins with --log-start",
                printable(undated->path));
  }
  if (any_collide(logs)) name_nodes_after_files(logs);
  LogStore store;
  store.job_ = job_of(logs, paths);
  for (NamedLog& named : logs) store.logs_.push_back(std::move(named.log));
  return store;
}

void LogStore::place_on_node(const std::string& node, const std::vector<Document>& known) {
  for (GpuLog& log : logs_) {
    relabel(log, [&](Labels& labels) {
      if (!node.empty()) labels.try_emplace(label::kNode, node);
      for (const Document& gpu : known) {
        const auto same = [&](const char* name) {
          return label_value(gpu.labels, name) == label_value(labels, name);
        };
        if (gpu.labels.contains(label::kUuid) && same(label::kNode) && same(label::kGpu))
          labels.try_emplace(label::kUuid, gpu.labels.at(label::kUuid));
      }
    });
  }
}

Result<JobPage> LogStore::jobs(const JobFilter& filter, const Page& /*page*/) {
  return filter.matches(job_) ? JobPage{{job_}} : JobPage{};
}

Result<void> LogStore::series(const Job& /*job*/, const SeriesSelector& selector,
                              const SubjectVisitor& visit) {
  std::vector<StoredSeries> stored;
  for (const GpuLog& log : logs_) {
    for (const Series& series : log.series)
      stored.push_back({&series.info, [&series] { return Result(series.points); }});
  }
  return visit_subjects(stored, selector, visit);
}

Result<std::vector<Event>> LogStore::events(const Job& /*job*/) {
  std::vector<std::vector<Event>> per_log;
  per_log.reserve(logs_.size());
  for (const GpuLog& log : logs_) per_log.push_back(log.events);
  std::vector<Event> merged;
  merge_events(std::move(per_log), merged);
  return merged;
}

Result<std::vector<Document>> LogStore::documents(const Job& /*job*/) {
  std::vector<Document> all;
  for (const GpuLog& log : logs_) all.insert(all.end(), log.documents.begin(), log.documents.end());
  return all;
}

}  // namespace fw
