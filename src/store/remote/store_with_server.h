#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "store/remote/remote_store.h"

namespace fw {

// A user's own store and the site's server, as one. A job that was wrapped in `run` and that the agent
// recorded too is in both, and is one job. The own store works while the server is down.
class StoreWithServer : public RecordingStore {
 public:
  // The server's summaries are taken as they are, as if they had `summary_stamp`.
  StoreWithServer(std::unique_ptr<Store> own, ServerClient server, std::string summary_stamp, Millis now,
                  ServerClient::OnMessage on_message);

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  void keep_summary(const Job& job) override;

  // Whether the own store has a recording of a job that `jobs` returned.
  bool holds(const Job& job) const { return own_jobs_ && own_jobs_->contains({job.id, job.user}); }

 private:
  struct OwnJob {
    Job job;
    std::optional<Job> at_site;
  };

  void read_own_jobs(JobPage& found);
  Result<JobPage> ask_server(const JobFilter& filter, const Page& page);
  Job whole(const OwnJob& own) const;
  std::string stamp_of(const OwnJob& own) const;
  Result<const JobFolder*> load(const Job& job) override;

  std::unique_ptr<Store> own_;
  RemoteStore server_;
  std::string summary_stamp_;
  Millis now_;
  ServerClient::OnMessage on_message_;
  std::optional<std::map<std::pair<std::string, std::string>, OwnJob>> own_jobs_;  // By id and user.
  std::optional<Error> outage_;
  std::optional<JobFolder> last_read_;
};

}  // namespace fw
