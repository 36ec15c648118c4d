#include "store/remote/remote_store.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "formats/text/json.h"
#include "os/net/http_client.h"
#include "os/process/clock.h"
#include "store/recording/records.h"

namespace fw {
namespace {

std::string reason_in(const HttpAnswer& answer) {
  std::string reason = fmt::format("HTTP status {}", answer.status);
  static_cast<void>(visit_json_values(answer.body, [&](const JsonPath& path, std::string_view text) {
    if (path == JsonPath{"error"}) reason = printable(text);
  }));
  return reason;
}

}  // namespace

RemoteStore::RemoteStore(Url server, std::string token, Millis now,
                         std::function<void(std::string_view)> on_message)
    : server_(std::move(server)), token_(std::move(token)), now_(now), on_message_(std::move(on_message)) {
  // The link that `serve` prints will do.
  if (const std::string linked = label_value(parse_query(server_.target), "token"); !linked.empty())
    token_ = linked;
  server_.target.erase(std::min(server_.target.find('?'), server_.target.size()));
  if (!server_.target.ends_with('/')) server_.target += '/';
}

Result<std::string> RemoteStore::get(const std::string& route, const Fields& query) {
  constexpr int kWaits = 3;
  constexpr Millis kPatience = kMinute;
  Url url = server_;
  url.target += "api/v1/" + route;
  for (const auto& [name, value] : query) {
    if (!value.empty())
      url.target +=
          fmt::format("{}{}={}", contains(url.target, "?") ? '&' : '?', name, percent_encoded(value));
  }
  for (int waits = 0;; ++waits) {
    auto answer =
        http_request(url, {.time_limit = 10 * kMinute, .bearer = token_, .body_limit = &limit::kServedJob});
    if (!answer) return fail("{}: {}", server_.authority(), answer.error().message);
    if (answer->status == 200) return std::move(answer->body);
    const std::string reason = fmt::format("{}: {}", server_.authority(), reason_in(*answer));
    if (!answer->retry_after || answer->retry_after > kPatience || waits == kWaits) return Error{reason};
    on_message_(fmt::format("{}. Waiting {}", reason, format_duration(*answer->retry_after)));
    sleep_for(*answer->retry_after);
  }
}

Result<JobPage> RemoteStore::jobs(const JobFilter& filter, const Page& page) {
  std::vector<std::string> states;
  states.reserve(filter.states.size());
  for (const JobState state : filter.states) states.emplace_back(job_state_name(state));
  const auto seconds = [](Millis time) {
    return std::abs(time) == kForever ? "" : fmt::format("{}", to_seconds(time));
  };
  const auto body = get("records", {{"id_prefix", filter.id_prefix},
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
  return found ? Result(std::move(*found))
               : fail("{} does not answer as flopwatch serve does", server_.authority());
}

Result<const JobFolder*> RemoteStore::load(const Job& job) {
  if (fetched_ && fetched_->folder().job.id == job.id && fetched_->folder().job.user == job.user)
    return &fetched_->folder();
  auto body = get(fmt::format("jobs/{}/bundle", percent_encoded(job.id)), {{"user", job.user}});
  auto bundle = body ? BundleStore::of_bytes(std::move(*body), server_.authority(), now_) : body.error();
  if (!bundle) return bundle.error();
  return &fetched_.emplace(std::move(*bundle)).folder();
}

}  // namespace fw
