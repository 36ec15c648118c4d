#include "store/folder/job_folder.h"

#include <set>

#include "core/base/abandon.h"
#include "core/base/text.h"

#include "core/job/allocation.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "core/job/run_notes.h"
#include "os/process/process.h"
#include "store/recording/recording_file.h"
#include "store/stacks/phase_series.h"
#include "store/stacks/stack_frames.h"

namespace fw {
namespace {

// One wrapped command or log, which a crash may have spread over two files.
struct Recording {
  RecordingFacts facts;
  std::optional<Ending> ending;
  Millis last_seen = 0;
  bool running = false;
};

Result<std::unique_ptr<RecordingFile>> open_recording(const std::string& path, const FileLoader& load) {
  Abandonable::check();
  auto content = load(path);
  if (!content) return content.error();
  auto file = RecordingFile::parse(std::move(*content));
  if (!file) return fail("cannot read {}: {}", printable(path), file.error().message);
  return file;
}

bool is_still_recording(const Recording& recording, Millis now) {
  const Liveness liveness = process_liveness(recording.facts.process);
  if (liveness != Liveness::kCannotTell) return liveness == Liveness::kAlive;
  // Another node's writes can take a minute to show here.
  const Millis interval = recording.facts.schedule.interval_at(now - recording.facts.start);
  return now - recording.last_seen < 2 * kMinute + kGapIntervals * interval;
}

// The recordings that overlap in time with the newest, or were launched with it.
std::span<const Recording> latest_launch(std::span<const Recording> by_start) {
  std::size_t first = 0;
  Millis busy_until = -kForever;
  std::set<std::string> launches;
  for (std::size_t i = 0; i < by_start.size(); ++i) {
    const Recording& recording = by_start[i];
    if (recording.facts.start > busy_until && !launches.contains(recording.facts.launch)) {
      first = i;
      launches.clear();
    }
    if (!recording.facts.launch.empty()) launches.insert(recording.facts.launch);
    busy_until = std::max(busy_until, recording.running ? kForever : recording.last_seen);
  }
  return by_start.subspan(first);
}

// The agent, a wrapper and each of their files may know different things.
void fill_blanks(JobFacts& facts, const JobFacts& more) {
  for (const auto text : {&JobFacts::name, &JobFacts::user, &JobFacts::command, &JobFacts::cluster,
                          &JobFacts::account, &JobFacts::partition, &JobFacts::qos, &JobFacts::reservation}) {
    if ((facts.*text).empty()) facts.*text = more.*text;
  }
  facts.tags.insert(more.tags.begin(), more.tags.end());
  if (more.scheduler_ids.size() > facts.scheduler_ids.size()) facts.scheduler_ids = more.scheduler_ids;
}

// Kubernetes starts another pod for one that has failed, and the job goes on.
bool was_replaced(const Recording& pod, std::span<const Recording> by_start) {
  return pod.facts.scheduler == kKubernetes && pod.ending && !pod.ending->succeeded() &&
         &pod != &by_start.back() && by_start.back().facts.start >= pod.ending->time - kSecond;
}

void settle_state(std::span<const Recording> launch, Job& job) {
  bool running = false, unfinished = false, detached = false, has_status = false;
  const Ending *first_failure = nullptr, *by_scheduler = nullptr;
  for (const Recording& recording : launch) {
    running |= recording.running;
    unfinished |= !recording.ending;
    if (!recording.ending) continue;
    ++job.ended_in_latest_launch;
    if (was_replaced(recording, launch)) continue;
    detached |= recording.ending->detached;
    // The other pods of a failed job are deleted.
    const std::string& word = recording.ending->scheduler_state;
    if (!word.empty() && !(by_scheduler && word == "CANCELLED" && job.scheduler == kKubernetes))
      by_scheduler = &*recording.ending;
    has_status |= recording.ending->exit_code.has_value();  // `attach` learns none, but `run` may have.
    if (recording.ending->failed() && (!first_failure || recording.ending->time < first_failure->time))
      first_failure = &*recording.ending;
  }
  if (job.from_log) {
    job.state = JobState::kImported;
  } else if (running) {
    job.state = JobState::kRunning;
  } else if (by_scheduler) {
    job.end_as(*by_scheduler);
  } else if (first_failure) {
    job.state = first_failure->signal ? JobState::kKilled : JobState::kFailed;
    job.ending = {job.ending.time, first_failure->exit_code, first_failure->signal};
  } else if (unfinished || !has_status) {
    job.state = unfinished ? JobState::kUnfinished : detached ? JobState::kDetached : JobState::kEnded;
  } else {
    job.state = JobState::kSucceeded;
    job.ending.exit_code = 0;
  }
}

Event earlier_failure(const Recording& recording) {
  const Ending& ending = *recording.ending;
  const std::string how = ending.signal
                              ? fmt::format("died of signal {}", *ending.signal)
                              : fmt::format("failed with exit code {}", ending.exit_code.value_or(0));
  return {.time = ending.time,
          .kind = event_kind::kEarlierFailure,
          .code = ending.exit_code,
          .text = fmt::format("An earlier command of this job, {}, {}", recording.facts.name, how)};
}

Job assemble(std::vector<Recording> all, std::vector<std::vector<Event>>& events) {
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.facts.start < b.facts.start; });
  // A log added to a job brings series, and changes nothing else about it.
  const bool any_simulated =
      std::any_of(all.begin(), all.end(), [](const Recording& one) { return one.facts.simulated; });
  if (std::any_of(all.begin(), all.end(), [](const Recording& one) { return !one.facts.from_log; })) {
    std::erase_if(all, [](const Recording& one) { return one.facts.from_log; });
  }
  const auto launch = latest_launch(all);
  Job job;
  static_cast<JobFacts&>(job) = launch.front().facts;
  for (const Recording& recording : launch) {
    // Only a wrapper sees the command.
    if (job.command.empty() && !recording.facts.command.empty()) job.kind = recording.facts.kind;
    fill_blanks(job, recording.facts);
  }
  if (job.name.empty() && !job.scheduler_ids.empty()) job.name = "job " + job.scheduler_ids.back();
  job.simulated = any_simulated;
  job.start = all.front().facts.start;
  job.latest_launch = launch.front().facts.start;
  job.recordings = std::ssize(all);
  job.ending.time = job.start;
  for (const Recording& recording : all) {
    job.ending.time = std::max(job.ending.time, recording.last_seen);
    job.tags.insert(recording.facts.tags.begin(), recording.facts.tags.end());
    if (!recording.facts.name.empty() && recording.facts.name != job.name)
      job.other_names.insert(recording.facts.name);
    const bool failed = recording.facts.agent.empty() && recording.ending && recording.ending->failed();
    if (failed && &recording < launch.data()) events.push_back({earlier_failure(recording)});
  }
  settle_state(launch, job);
  return job;
}

// Empty for a file whose first frame is not yet written.
Result<std::optional<RecordingOutline>> take_outline(RecordingFile& file, const std::string& path,
                                                     const std::string& job_id) {
  RecordingOutline outline = std::move(file.outline());
  if (outline.facts) return std::optional(std::move(outline));
  if (outline.losses.empty()) return std::optional<RecordingOutline>();
  if (outline.sampled.length() < 0)
    return fail("{} is no flopwatch recording, or is wholly damaged", printable(path));
  outline.facts = RecordingFacts{
      {.name = job_id, .created = outline.sampled.start, .start = outline.sampled.start}, path};
  return std::optional(std::move(outline));
}

void note_stacks(const RecordingFile& file, const RecordingOutline& outline, const std::string& path,
                 std::map<std::string, StackFiles>& by_recording) {
  const std::vector<StackGroup> groups = group_stack_frames(file.stack_frames());
  if (groups.empty()) return;
  const RecordingFacts& facts = *outline.facts;
  StackFiles& files = by_recording[facts.recording];
  files.labels = phase_labels(facts);
  files.is_agents = !facts.agent.empty();
  files.is_attached |= std::any_of(outline.documents.begin(), outline.documents.end(), is_a<Attached>);
  for (const StoredSeries& series : file.series({})) {
    const Labels& labels = series.info->labels;
    if (labels.contains(label::kPart)) files.parts.insert(labels.at(label::kPart));
    if (labels.contains(label::kWithin)) files.within.insert(labels.at(label::kWithin));
  }
  files.paths.emplace(groups.front().time.start, path);
  files.time = {std::min(files.time.start, groups.front().time.start),
                std::max(files.time.end, groups.back().time.end)};
}

// The agent reads the same processes as a wrapper in its job, and a wrapper those of one that it wraps.
bool repeats_stacks_of(const StackFiles& files, const StackFiles& other) {
  if (&files == &other || other.is_agents ||
      label_value(files.labels, label::kNode) != label_value(other.labels, label::kNode))
    return false;
  return files.is_agents || std::any_of(files.within.begin(), files.within.end(),
                                        [&](const std::string& part) { return other.parts.contains(part); });
}

}  // namespace

JobFolder JobFolder::of_outlines(const std::string& id, std::vector<RecordingOutline> outlines, Millis now,
                                 bool is_copy) {
  JobFolder folder;
  std::map<std::string, Recording> recordings;
  std::vector<std::string> document_origins;
  std::vector<std::vector<Event>> events;
  Losses losses;
  for (RecordingOutline& outline : outlines) {
    const RecordingFacts& facts = *outline.facts;
    Recording& recording =
        recordings.try_emplace(facts.recording, Recording{facts, {}, facts.start}).first->second;
    fill_blanks(recording.facts, facts);
    if (outline.ending) recording.ending = outline.ending;
    recording.last_seen =
        recording.ending ? recording.ending->time : std::max(recording.last_seen, outline.sampled.end);
    recording.running = !recording.ending && !is_copy &&
                        (recording.running || is_still_recording({facts, {}, recording.last_seen}, now));
    folder.is_closing |= outline.ending && !is_copy && now - outline.ending->time <= kTimeToClose &&
                         facts.agent.empty() && !facts.process.empty() &&
                         process_liveness(facts.process) != Liveness::kGone;
    events.push_back(std::move(outline.events));
    folder.documents.insert(folder.documents.end(), outline.documents.begin(), outline.documents.end());
    document_origins.resize(folder.documents.size(), facts.recording);
    add_losses(losses, outline.losses);
    folder.keys.merge(outline.keys);
  }
  folder.withdrawn = WithdrawnGpus(folder.documents, document_origins);
  for (std::size_t i = 0; i < document_origins.size(); ++i) {
    const Recording& origin = recordings.at(document_origins[i]);
    folder.documents[i].valid = {origin.facts.start, origin.last_seen};
  }

  std::vector<Recording> all;
  all.reserve(recordings.size());
  for (auto& [name, recording] : recordings) all.push_back(std::move(recording));
  folder.job = assemble(std::move(all), events);
  folder.job.id = id;
  for (const Allocation& allocation : read_all<Allocation>(folder.documents)) {
    if (folder.job.account.empty()) folder.job.account = allocation.account;
  }
  folder.job.losses = std::move(losses);
  merge_events(std::move(events), folder.events);
  std::erase_if(folder.events, [&](const Event& event) { return folder.withdrawn.has(event.labels); });
  return folder;
}

Result<std::optional<JobFolder>> JobFolder::read(const std::string& id, Recordings files, Millis now,
                                                 const RecordingFilter& filter) {
  std::vector<RecordingOutline> outlines;
  std::map<std::string, std::vector<std::string>> files_by_node;
  std::map<std::string, StackFiles> stack_files;
  std::vector<Error> errors;
  decltype(parsed) kept;
  std::size_t room = std::size_t{16} << 20;
  for (const std::string& path : files.names) {
    auto file = open_recording(path, files.load);
    auto read = file ? take_outline(**file, path, id) : file.error();
    if (!read) errors.push_back(read.error());
    if (!read || !*read || (filter && !filter(*(*read)->facts))) continue;
    files_by_node[(*read)->facts->node].push_back(path);
    note_stacks(**file, **read, path, stack_files);
    if ((*read)->ending && (*file)->size() <= room) {
      room -= (*file)->size();
      kept[path] = std::move(*file);
    }
    outlines.push_back(std::move(**read));
  }
  if (outlines.empty())
    return errors.empty() ? std::optional<JobFolder>() : Result<std::optional<JobFolder>>(errors[0]);

  JobFolder folder = of_outlines(id, std::move(outlines), now, files.is_copy);
  folder.files_by_node = std::move(files_by_node);
  folder.stack_files = std::move(stack_files);
  for (const std::string& key : folder.stack_files.empty() ? std::vector<std::string>() : phase_keys())
    folder.keys.insert(key);
  folder.recordings = std::move(files);
  folder.parsed = std::move(kept);
  if (!errors.empty()) {
    folder.job.losses[loss::kUnreadableFile] += std::ssize(errors);
    folder.documents.push_back(note(fmt::format("Part of the job is missing: {}.", errors[0].message)));
  }
  return std::optional(std::move(folder));
}

Result<std::shared_ptr<const RecordingFile>> JobFolder::file_at(const std::string& path) const {
  if (parsed.contains(path)) return parsed.at(path);
  auto file = open_recording(path, recordings.load);
  if (!file) return file.error();
  return std::shared_ptr<const RecordingFile>(std::move(*file));
}

Result<StackProfile> JobFolder::profile_of(const StackFiles& files, TimeRange range) const {
  CountedStacks counted;
  for (const auto& [start, path] : files.paths) {
    const auto file = file_at(path);
    if (!file) return file.error();
    read_stack_frames((*file)->stack_frames(), range, counted);
  }
  StackProfile profile = std::move(counted).into_profile(label_value(files.labels, label::kNode));
  for (const auto& entry : stack_files) {
    const StackFiles& other = entry.second;
    if (!repeats_stacks_of(files, other)) continue;
    std::erase_if(profile.intervals, [&](const StackInterval& interval) {
      return other.time.holds(interval.time.start + interval.time.length() / 2);
    });
  }
  return profile;
}

Result<void> JobFolder::stacks(TimeRange range, const StackVisitor& visit) const {
  std::multimap<Millis, const StackFiles*> in_order;
  for (const auto& [recording, files] : stack_files) {
    if (files.time.meets(range)) in_order.emplace(files.time.start, &files);
  }
  for (const auto& [start, files] : in_order) {
    const auto profile = profile_of(*files, range);
    if (!profile) return profile.error();
    if (!profile->intervals.empty()) visit(*profile);
  }
  return {};
}

// Of all the time, since a phase depends on what came before.
Result<std::vector<Series>> JobFolder::phases_on(const std::string& node) const {
  std::vector<Series> all;
  for (const auto& [recording, files] : stack_files) {
    if (label_value(files.labels, label::kNode) != node) continue;
    const auto profile = profile_of(files, {});
    if (!profile) return profile.error();
    for (Series& one : phase_series(*profile, !files.is_attached, files.labels))
      all.push_back(std::move(one));
  }
  return all;
}

Result<void> JobFolder::series(const SeriesSelector& selector, const SubjectVisitor& visit) const {
  std::vector<std::string> nodes;
  nodes.reserve(files_by_node.size());
  for (const auto& [node, paths] : files_by_node) nodes.push_back(node);
  std::sort(nodes.begin(), nodes.end(), natural_less);
  const std::vector<std::string> derived = phase_keys();
  const bool wants_phases = std::find_first_of(derived.begin(), derived.end(), selector.keys.begin(),
                                               selector.keys.end()) != derived.end();
  for (const std::string& node : nodes) {
    std::vector<std::shared_ptr<const RecordingFile>> files;
    std::vector<StoredSeries> stored;
    for (const std::string& path : files_by_node.at(node)) {
      auto file = file_at(path);
      if (!file) return file.error();
      files.push_back(std::move(*file));
      for (StoredSeries& one : files.back()->series(selector)) stored.push_back(std::move(one));
    }
    const auto phases = wants_phases ? phases_on(node) : std::vector<Series>();
    if (!phases) return phases.error();
    for (const Series& one : *phases) stored.push_back({&one.info, [&one] { return Result(one.points); }});
    const auto visit_held = [&](Subject subject) {
      if (!withdrawn.has(subject.labels)) visit(std::move(subject));
    };
    if (auto visited = visit_subjects(stored, selector, visit_held); !visited)
      return fail("job {}: {}", printable(job.id), visited.error().message);
  }
  return {};
}

}  // namespace fw
