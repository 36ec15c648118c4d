#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/folder/job_folder.h"
#include "store/store.h"

namespace fw {

// Jobs are listed by falling cursor, so a new job does not shift the pages.
std::string cursor_of(const Job& job);

// The embedded store: a folder per job. It takes no locks, and writes nothing but summaries.
class FolderStore : public RecordingStore {
 public:
  FolderStore(std::string root, Millis now) : root_(std::move(root)), now_(now) {}
  // A store of the one job whose recordings are in `folder`.
  static FolderStore of_job_folder(const std::string& folder, Millis now);
  // Of only some of them.
  static FolderStore of_part(const std::string& folder, std::vector<std::string> files, Millis now,
                             RecordingFilter filter);
  // The same for a node's days.
  static FolderStore of_folders(std::string id, std::vector<std::string> folders, Millis now);

  // A job that is in both stores is one job.
  void also_read(std::string root) { other_roots_.push_back(std::move(root)); }
  // Others' folders are then not even listed.
  void read_only_of(const std::string& user) { only_owner_ = as_file_name(user); }
  const std::string& root() const { return root_; }
  // It is applied to each job before the filter is.
  void amend_with(std::function<void(Job&)> amend) { amend_ = std::move(amend); }
  // `jobs` leaves out, unread, those for which it holds.
  using IsKnown = std::function<bool(const std::string& id, const std::string& version)>;
  void skip_known(IsKnown is_known) { is_known_ = std::move(is_known); }
  // Of the folders that the last call of `jobs` came across, read or not.
  bool has_seen(const Job& job) const;

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  std::string version(const Job& job) const override { return places_.at({job.id, job.user}).files_stamp; }
  void keep_summary(const Job& job) override;

  // Where more recordings of a job that `jobs` returned belong.
  std::string folder_of(const Job& job) const;
  // Whether each of its files can be read now, whatever its kept summary says.
  bool is_whole(const Job& job);
  double size_of(const Job& job) const;
  // After its end, a job's recorders still compact and read it.
  bool is_being_recorded(const Job& job);
  // Refuses a job that is being recorded, or whose files have changed since it was read.
  Result<void> remove(const Job& job);

  // A job has two folders when its ranks started on either side of midnight.
  struct Place {
    std::string id;
    std::vector<std::string> folders;
    std::string files_stamp;  // As of the last read.
  };
  // It reads no job.
  Result<std::vector<Place>> find_places(const std::string& id_prefix);

 private:
  bool is_partial() const { return only_files_.has_value(); }
  std::vector<std::string> files_in(const Place& place) const;
  JobPage read_page(std::vector<Place>& places, const JobFilter& filter, const Page& page);
  Result<std::optional<Job>> read_job(Place& place);
  Result<const JobFolder*> load(const Job& job) override;

  std::string root_;
  Millis now_;
  std::vector<std::string> other_roots_;
  std::string only_owner_;
  std::string unreadable_;  // Why the first is, if it is.
  std::optional<std::vector<std::string>> only_files_;
  std::optional<Place> only_place_;
  std::function<void(Job&)> amend_;
  IsKnown is_known_;
  std::set<std::string> seen_;  // OWNER/ID.
  RecordingFilter filter_;
  std::map<std::pair<std::string, std::string>, Place> places_;  // By id and user.
  std::optional<JobFolder> last_read_;
};

}  // namespace fw
