#include "store/folder/folder_store.h"

#include <unistd.h>
#include <cstdio>
#include "core/base/text.h"
#include "core/limits/recording.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "store/folder/layout.h"
#include "store/recording/records.h"

namespace fw {
namespace {

constexpr std::size_t kPlausibleSummary = 1 << 20;

std::string summary_path(const std::string& folder) { return folder + "/summary.json"; }

std::vector<std::string> files_of(const std::vector<std::string>& folders) {
  if (folders.size() == 1) return recordings_in(folders[0]);
  // A recording that was rescued to the spare store is there under the same name, and whole.
  std::map<std::string, std::string> by_name;
  for (const std::string& folder : folders) {
    for (const std::string& path : recordings_in(folder)) by_name[std::string(base_name(path))] = path;
  }
  std::vector<std::string> files;
  files.reserve(by_name.size());
  for (auto& [name, path] : by_name) files.push_back(std::move(path));
  return files;
}

Result<std::string> load_recording(const std::string& path) {
  // On a network filesystem, a compaction on another node makes an open file stale.
  auto content = read_file(path, limit::kRecording.most);
  if (!content && file_status(path).value_or(FileStatus{}).size > limit::kRecording.most)
    return fail("{} has {}", printable(path), limit::kRecording.refusal().message);
  return content ? std::move(content) : read_file(path, limit::kRecording.most);
}

Recordings on_disk(std::vector<std::string> files) { return {std::move(files), load_recording}; }

std::string stamp_of(const std::vector<std::string>& files) {
  std::string description;
  for (const std::string& path : files) {
    const FileStatus status = file_status(path).value_or(FileStatus{});
    description += fmt::format("{} {} {}\n", base_name(path), status.size, status.modified);
  }
  return fmt::format("{:016x}", stable_hash(description));
}

constexpr std::size_t kCursorDigits = 15;

}  // namespace

std::string cursor_of(const Job& job) { return fmt::format("{:0{}}-{}", job.created, kCursorDigits, job.id); }

FolderStore FolderStore::of_job_folder(const std::string& folder, Millis now) {
  return of_folders(std::string(base_name(folder)), {folder}, now);
}

FolderStore FolderStore::of_part(const std::string& folder, std::vector<std::string> files, Millis now,
                                 RecordingFilter filter) {
  FolderStore store = of_job_folder(folder, now);
  store.only_files_ = std::move(files);
  store.filter_ = std::move(filter);
  return store;
}

FolderStore FolderStore::of_folders(std::string id, std::vector<std::string> folders, Millis now) {
  FolderStore store("", now);
  store.only_place_ = {std::move(id), std::move(folders)};
  return store;
}

bool FolderStore::has_seen(const Job& job) const {
  return seen_.contains(fmt::format("{}/{}", as_file_name(job.user), job.id));
}

Result<std::vector<FolderStore::Place>> FolderStore::find_places(const std::string& id_prefix) {
  if (only_place_) return std::vector{*only_place_};
  auto days = list_days(root_);
  if (!days && other_roots_.empty()) return days.error();
  unreadable_ = days ? "" : days.error().message;
  if (!days) days = std::vector<DayShard>();
  for (const std::string& root : other_roots_) {
    for (DayShard& day : list_days(root).value_or({})) days->push_back(std::move(day));
  }
  if (days->empty() && !unreadable_.empty()) return Error{unreadable_};
  std::vector<Place> places;
  std::map<std::string, std::size_t> by_owner_and_id;
  for (const DayShard& day : *days) {
    for (const std::string& shard : day.folders) {
      const std::string_view owner = base_name(std::string_view(shard).substr(0, shard.rfind('/')));
      if (!only_owner_.empty() && owner != only_owner_) continue;
      for (const std::string& id : list_directory(shard).value_or({})) {
        if (!id.starts_with(id_prefix)) continue;
        const auto [known, is_new] =
            by_owner_and_id.try_emplace(fmt::format("{}/{}", owner, id), places.size());
        if (is_new) places.push_back({id});
        if (is_new && amend_) seen_.insert(known->first);
        places[known->second].folders.push_back(fmt::format("{}/{}", shard, id));
      }
    }
  }
  return places;
}

std::vector<std::string> FolderStore::files_in(const Place& place) const {
  return only_files_ ? *only_files_ : files_of(place.folders);
}

Result<std::optional<Job>> FolderStore::read_job(Place& place) {
  const std::vector<std::string> files = files_in(place);
  place.files_stamp = stamp_of(files);
  auto kept = decode<KeptJob>(read_file(summary_path(place.folders[0]), kPlausibleSummary).value_or(""));
  if (kept && !is_partial() && kept->files_stamp == place.files_stamp && kept->job.id == place.id)
    return std::optional(std::move(kept->job));
  auto folder = JobFolder::read(place.id, on_disk(files), now_, filter_);
  if (!folder) return folder.error();
  if (!*folder) return std::optional<Job>();
  last_read_ = std::move(**folder);
  return std::optional(last_read_->job);
}

Result<JobPage> FolderStore::jobs(const JobFilter& filter, const Page& page) {
  if (!page.after.empty() && page.after.find_first_not_of("0123456789") != kCursorDigits)
    return misuse("{} is no cursor of an earlier page", quoted_excerpt(page.after));
  auto places = find_places(filter.id_prefix);
  if (!places) return places.error();
  // Slurm's id is usually in the folder's name, which saves reading all the rest.
  if (parse_integer(filter.scheduler_id) && page.limit == 1) {
    std::vector<Place> likely;
    std::copy_if(places->begin(), places->end(), std::back_inserter(likely),
                 [&, end = "-" + filter.scheduler_id](const Place& place) {
                   return place.id.ends_with(end) || contains(place.id, end + ".");
                 });
    if (JobPage found = read_page(likely, filter, page); !found.jobs.empty()) return found;
  }
  return read_page(*places, filter, page);
}

JobPage FolderStore::read_page(std::vector<Place>& places, const JobFilter& filter, const Page& page) {
  // A job is never newer than its folder's last new file, so folders can be read newest first
  // and the rest left once the page is full.
  std::vector<std::pair<Millis, Place*>> by_age;
  for (Place& place : places) {
    if (is_known_ && is_known_(place.id, stamp_of(files_in(place)))) continue;
    Millis modified = 0;
    for (const std::string& folder : place.folders)
      modified = std::max(modified, file_status(folder).value_or(FileStatus{}).modified);
    by_age.emplace_back(modified, &place);
  }
  std::stable_sort(by_age.begin(), by_age.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });

  constexpr Millis kClockSkew = kHour;
  JobPage result;
  if (!unreadable_.empty()) result.problems.push_back(unreadable_);
  std::multimap<std::string, Job> oldest_first;
  for (const auto& [modified, place] : by_age) {
    if (oldest_first.size() > page.limit && modified + kClockSkew < oldest_first.begin()->second.created)
      break;
    auto read = read_job(*place);
    if (!read) result.problems.push_back(read.error().message);
    if (read && *read && amend_) amend_(**read);
    if (!read || !*read || !filter.matches(**read)) continue;
    Job& job = **read;
    std::string cursor = cursor_of(job);
    if (!page.after.empty() && cursor >= page.after) continue;
    places_[{job.id, job.user}] = *place;
    oldest_first.emplace(std::move(cursor), std::move(job));
    if (oldest_first.size() - 1 > page.limit) oldest_first.erase(oldest_first.begin());
  }
  for (auto& [cursor, job] : oldest_first) result.jobs.push_back(std::move(job));
  std::reverse(result.jobs.begin(), result.jobs.end());
  if (result.jobs.size() > page.limit) {
    result.jobs.pop_back();
    if (!result.jobs.empty()) result.next = cursor_of(result.jobs.back());
  }
  return result;
}

std::string FolderStore::folder_of(const Job& job) const { return places_.at({job.id, job.user}).folders[0]; }

Result<const JobFolder*> FolderStore::load(const Job& job) {
  if (last_read_ && last_read_->job.id == job.id && last_read_->job.user == job.user) return &*last_read_;
  const auto place = places_.find({job.id, job.user});
  if (place == places_.end()) return fail("no job {} in {}", printable(job.id), printable(root_));
  auto folder = JobFolder::read(job.id, on_disk(files_in(place->second)), now_, filter_);
  if (!folder) return folder.error();
  if (!*folder) return fail("job {} has been removed", printable(job.id));
  last_read_ = std::move(**folder);
  return &*last_read_;
}

void FolderStore::keep_summary(const Job& job) {
  const auto place = places_.find({job.id, job.user});
  if (place == places_.end() || is_partial() || !job.summary || job.state == JobState::kRunning ||
      job.losses.contains(loss::kUnreadableFile))
    return;
  const std::string& folder = place->second.folders[0];
  if (!file_status(folder).value_or(FileStatus{}).is_ours) return;
  const std::string summary = encode(KeptJob{job, place->second.files_stamp});
  // Writing it again would make the job count as changed.
  if (read_file(summary_path(folder), kPlausibleSummary).value_or("") == summary) return;
  // A failure costs only the time to work the summary out again.
  static_cast<void>(replace_file(
      summary_path(folder),
      [&](int file) {
        std::string_view left = summary;
        if (const auto reader = reader_of(folder)) let_user_read(file, *reader);
        return write_all(file, left);
      },
      Durability::kCacheOnly));
}

bool FolderStore::is_whole(const Job& job) {
  const auto folder = load(job);
  return folder && !(*folder)->job.losses.contains(loss::kUnreadableFile);
}

double FolderStore::size_of(const Job& job) const {
  std::uint64_t size = 0;
  for (const std::string& folder : places_.at({job.id, job.user}).folders) {
    for (const std::string& name : list_directory(folder).value_or({}))
      size += file_status(fmt::format("{}/{}", folder, name)).value_or(FileStatus{}).size;
  }
  return static_cast<double>(size);
}

bool FolderStore::is_being_recorded(const Job& job) {
  if (job.state == JobState::kRunning) return true;
  if (job.from_log || now_ - job.ending.time > kTimeToClose) return false;
  const auto folder = load(job);
  return folder && (*folder)->is_closing;
}

Result<void> FolderStore::remove(const Job& job) {
  const Place& place = places_.at({job.id, job.user});
  if (is_being_recorded(job) || stamp_of(files_of(place.folders)) != place.files_stamp)
    return fail("job {} is still being recorded", printable(job.id));
  for (const std::string& folder : place.folders) {
    // Out of readers' sight at once, so that nobody sees half a job.
    const std::string doomed = scratch_folder(root_);
    if (std::rename(folder.c_str(), doomed.c_str()) != 0) return system_error("remove", folder);
    if (auto removed = remove_tree(doomed); !removed) return removed;
    // Its day goes too if it is empty and over, since then no recorder can be about to use it.
    const std::string day = folder.substr(0, folder.rfind('/'));
    if (base_name(day) < format_utc_date(now_ - kDay)) ::rmdir(day.c_str());
  }
  return {};
}

}  // namespace fw
