#include "store/remote/remote_store.h"

#include <algorithm>

#include "core/base/text.h"
#include "store/recording/records.h"

namespace fw {

Result<JobPage> RemoteStore::jobs(const JobFilter& filter, const Page& page) {
  std::vector<std::string> states;
  states.reserve(filter.states.size());
  for (const JobState state : filter.states) states.emplace_back(job_state_name(state));
  const auto seconds = [](Millis time) {
    return std::abs(time) == kForever ? "" : fmt::format("{}", to_seconds(time));
  };
  const auto body =
      server_.get("records", {{"id_prefix", filter.id_prefix},
                              {"scheduler_id", filter.scheduler_id},
                              {"name", filter.name},
                              {"name_part", filter.name_part},
                              {"user", filter.user},
                              {"account", filter.account},
                              {"tag", join({filter.tags.begin(), filter.tags.end()}, ",")},
                              {"array", join({filter.arrays.begin(), filter.arrays.end()}, ",")},
                              {"state", join(states, ",")},
                              {"start", seconds(filter.range.start)},
                              {"end", seconds(filter.range.end)},
                              {"limit", std::to_string(page.limit)},
                              {"after", page.after}});
  if (!body) return body.error();
  auto found = decode<JobPage>(*body);
  return found ? Result(std::move(*found)) : server_.is_no_flopwatch();
}

Result<const JobFolder*> RemoteStore::load(const Job& job) {
  if (fetched_ && fetched_->folder().job.id == job.id && fetched_->folder().job.user == job.user)
    return &fetched_->folder();
  auto body = server_.get(fmt::format("jobs/{}/bundle", percent_encoded(job.id)), {{"user", job.user}});
  auto bundle =
      body ? BundleStore::of_bytes(std::move(*body), server_.address().authority(), now_) : body.error();
  if (!bundle) return bundle.error();
  return &fetched_.emplace(std::move(*bundle)).folder();
}

}  // namespace fw
