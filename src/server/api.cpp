#include "server/api.h"

#include <algorithm>

#include <memory>
#include <utility>
#include "core/base/abandon.h"
#include "core/base/text.h"
#include "core/hardware/gpu_info.h"
#include "core/job/document.h"
#include "features/guide/guide_output.h"
#include "features/health/health_output.h"
#include "features/now/now_output.h"
#include "features/usage/usage_output.h"
#include "os/net/url.h"
#include "os/process/clock.h"
#include "query/series/metric_selection.h"
#include "render/code/profile_formats.h"
#include "render/jobs/comparison.h"
#include "render/jobs/job_list.h"
#include "render/jobs/summary.h"
#include "render/jobs/sweep_comparison.h"
#include "render/page/assets.h"
#include "render/report/report.h"
#include "render/series/catalogue.h"
#include "render/series/series.h"
#include "server/parameters.h"
#include "store/folder/folder_store.h"
#include "store/folder/transfer.h"
#include "store/recording/records.h"

namespace fw {

// One request. It remembers why it was refused, where an Error cannot say.
class Api::Call : public std::enable_shared_from_this<Call> {
 public:
  Call(Api& api, HttpRequest request, Viewer viewer, std::string reference)
      : api_(api),
        request_(std::move(request)),
        viewer_(std::move(viewer)),
        reference_(std::move(reference)),
        query_(parse_query(request_.target)) {}

  using Answer = Result<Content>;

  // The route runs from its start in `lane`, and again in each lane that it moves to.
  HttpReply queue(std::string lane, Answer (Call::*route)(), std::string_view parameters) {
    lane_ = std::move(lane);
    if (lane_.empty()) return reply(route, parameters);
    return {
        .later = [self = shared_from_this(), route, parameters] { return self->reply(route, parameters); },
        .lane = lane_};
  }

  HttpReply reply(Answer (Call::*route)(), std::string_view parameters) {
    const auto known = words(parameters);
    for (const auto& [name, value] : query_) {
      if (std::count(known.begin(), known.end(), name) == 0)
        return refuse(400,
                      fmt::format("there is no parameter {} here.{}", quoted_excerpt(name),
                                  did_you_mean(name, {known.begin(), known.end()})),
                      request_);
    }
    cost_ = 0;
    const auto paid = pay(kCostOfAList);
    const Answer answer = paid ? (this->*route)() : paid.error();
    if (!next_lane_.empty()) return queue(std::exchange(next_lane_, ""), route, parameters);
    // Other failures name the store's files, which are not every user's business.
    const int status = answer                                                    ? 200
                       : status_ != 0                                            ? status_
                       : answer.error().is_usage() || answer.error().is_absent() ? 400
                                                                                 : 500;
    HttpReply reply = answer ? reply_with(*answer, request_)
                             : refuse(status,
                                      status == 500 && !viewer_.sees_all ? "the job could not be read"
                                                                         : answer.error().message,
                                      request_);
    reply.headers.emplace_back("Query-Cost", fmt::format("{:.1f}", cost_));
    if (retry_after_) reply.headers.emplace_back("Retry-After", std::to_string(*retry_after_ / kSecond));
    return reply;
  }

  Answer jobs() {
    const auto wanted = search_in(query_);
    const auto visible = wanted ? api_.index_.visible_to(viewer_) : wanted.error();
    auto found = visible ? search_jobs(visible->jobs, *wanted) : visible.error();
    if (found) found->problems = visible->notes;
    return as_json(found, found_jobs_json);
  }

  // Paged as a folder is.
  Answer records() {
    auto wanted = search_in(query_);
    auto visible = wanted ? api_.index_.visible_to(viewer_) : wanted.error();
    if (!visible) return visible.error();
    const std::string after = std::exchange(wanted->page.after, "");
    std::erase_if(visible->jobs, [&](const Job* job) { return !after.empty() && cursor_of(*job) >= after; });
    auto found = search_jobs(visible->jobs, *wanted);
    if (!found) return found.error();
    if (!found->next.empty()) found->next = cursor_of(found->jobs.back());
    if (found->next.empty()) found->problems = visible->notes;
    return Content::of(encode(*found));
  }

  Answer outline() {
    const auto job = open(reference_, "user");
    const auto found = job ? build_job_outline(*job->store, job->job, wall_time()) : job.error();
    return found ? Answer(Content::of(outline_json(*found))) : found.error();
  }

  Answer report() {
    return about_job(cost_of_report, [&](const Opened& job) { return as_json(report_of(job), report_json); });
  }
  Answer summary() {
    return about_job(cost_of_report, [&](const Opened& job) {
      return as_json(build_summary(*job.store, job.job, job.range, api_.rules_), summary_json);
    });
  }

  Answer series() {
    const auto request = series_request_in(query_);
    if (!request) return request.error();
    return about_job(
        [&](Millis range) { return cost_of_series(request->metrics, range, request->aggregation); },
        [&](const Opened& job) {
          return as_json(build_series_view(*job.store, job.job, job.range, *request, api_.rules_),
                         series_json);
        });
  }

  Answer stacks() {
    const auto threads = thread_choice_in(query_);
    if (!threads) return threads.error();
    return about_job(cost_of_report, [&](const Opened& job) {
      return as_json(
          build_code_view(*job.store, job.job, job.range, *threads, api_.rules_, PageKind::kServed),
          code_view_json);
    });
  }

  Answer bundle() {
    return about_job(cost_of_report, [&](const Opened& job) {
      std::string bytes;
      const auto written =
          export_bundle(*job.store, job.job, job.job.user, wall_time(), [&](std::string_view more) {
            bytes += more;
            return Result<void>();
          });
      return written ? Answer(Content::of(std::move(bytes), "application/octet-stream")) : written.error();
    });
  }

  Answer compare() {
    if (!query_.contains("a") || !query_.contains("b")) return misuse("give the jobs a and b");
    const auto a = open(query_.at("a"), "a_user"), b = a ? open(query_.at("b"), "b_user") : a.error();
    if (!b) return b.error();
    if (auto paid = pay(cost_of_report(a->range.lived.length()) + cost_of_report(b->range.lived.length()) -
                        2 * kCostOfAList);
        !paid)
      return paid.error();
    const std::string lane = lane_for(gpu_hours_of(*a) + gpu_hours_of(*b), cost_of_report(0));
    return cached(a->key + b->key, lane, [&]() -> Answer {
      auto first = report_of(*a), second = first ? report_of(*b) : first.error();
      return second ? Answer(Content::of(
                          comparison_json(compare_reports(std::move(*first), std::move(*second)))))
                    : second.error();
    });
  }

  Answer sweep() {
    const std::string ids = label_value(query_, "jobs"), owners = label_value(query_, "users");
    const auto references = split(ids, ','), users = split(owners, ',');
    if (references.size() < 2) return misuse("give two jobs or more, with commas between");
    const Abandonable work(request_.abandoned);
    std::vector<ComparedRun> runs;
    for (std::size_t i = 0; i < references.size(); ++i) {
      const auto job = open_of(std::string(references[i]), i < users.size() ? std::string(users[i]) : "");
      if (!job) return job.error();
      const auto paid = pay(cost_of_report(job->range.lived.length()));
      const auto report = paid ? report_of(*job) : paid.error();
      if (!report) return report.error();
      runs.push_back(ComparedRun::of(*report, api_.rules_));
    }
    return Content::of(sweep_json(compare_sweep(runs)));
  }

  Answer health() {
    auto found = api_.cluster_.health();
    if (found && !viewer_.sees_all) found = restricted(std::move(*found), may_see());
    return as_json(found, cluster_health_json);
  }

  Answer now() {
    const auto text = [&](const char* name) { return label_value(query_, name); };
    const auto filter = NowFilter::of(text("partition"), text("model"), text("user"), text("node"));
    auto whole = filter ? api_.cluster_.now() : filter.error();
    return as_json(whole ? Result(view_of(std::move(*whole), *filter, may_see())) : whole, now_json);
  }

  Answer usage() {
    const auto range = range_in(query_);
    auto request = range ? usage_request_in(query_) : range.error();
    if (!request) return request.error();
    if (auto paid = pay(cost_of_report(kDay)); !paid) return paid.error();
    if (!viewer_.sees_all) request->may_see = may_see();
    const Abandonable work(request_.abandoned);
    return as_json(api_.cluster_.usage(*range, *request), usage_json);
  }

  Answer command() {
    // So that one user's long reports keep few others waiting.
    constexpr std::uint64_t kCommandLanes = 4;
    if (const std::string lane = fmt::format("command {}", stable_hash(viewer_.user) % kCommandLanes);
        lane != lane_) {
      next_lane_ = lane;
      return fail("it waits for its turn");
    }
    if (auto paid = pay(cost_of_report(kDay)); !paid) return paid.error();
    return as_json(api_.cluster_.command(query_, viewer_, request_.abandoned),
                   [](const CommandOutcome& outcome) {
                     return sheets_json({record_of("", {{"status", figure(outcome.status)},
                                                        {"output", Verbatim(outcome.output)},
                                                        {"messages", Verbatim(outcome.messages)}})});
                   });
  }

  Answer catalogue() { return as_json(select_metrics({}, metric_groups()), catalogue_json); }
  Answer guide() { return as_json(build_guide(label_value(query_, "topic")), guide_json); }
  Answer openapi() { return Content::of(std::string(openapi_document())); }

 private:
  struct Opened {
    std::shared_ptr<Store> store;
    Job job;
    ResolvedRange range;
    std::string key;  // It changes with the job and with the question.
  };

  static Answer as_json(const auto& answer, const auto& render) {
    return answer ? Answer(Content::of(render(*answer))) : answer.error();
  }
  MaySee may_see() const {
    return [this](const std::string& user, const std::string& account) {
      return viewer_.may_see(Job{{.user = user}}, account);
    };
  }

  Result<Report> report_of(const Opened& job) const {
    return build_report(*job.store, job.job, job.range, api_.rules_);
  }

  Result<void> pay(double cost) {
    cost_ += cost;
    if (cost_ <= spent_) return {};
    retry_after_ = api_.allowances_.spend(viewer_.user, cost_ - spent_, time_since_boot());
    spent_ = cost_;
    if (!retry_after_) return {};
    status_ = 429;
    return fail(
        "your allowance of queries is used up, and refills in {}. Fewer metrics, a shorter range and no "
        "aggregation cost less",
        format_duration(*retry_after_));
  }

  // The reference is only ever compared with jobs' ids and names.
  Result<Opened> open(const std::string& reference, const char* user_parameter) {
    return open_of(reference, label_value(query_, user_parameter));
  }
  Result<Opened> open_of(const std::string& reference, const std::string& user) {
    const auto asked = range_in(query_);
    if (!asked) return asked.error();
    std::shared_ptr<Store> store = api_.open_store_();
    const auto job = find_visible_job(store, viewer_, reference, user);
    if (!job) return job.error();
    if (!*job) {
      status_ = 404;
      return fail("no job that you may see is called {}", quoted_excerpt(reference));
    }
    // Back from its last sample, so that the answer holds until the next.
    const auto range = resolve_range(**job, *asked, (*job)->ending.time);
    if (!range) return range.error();
    std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n", (*job)->id, (*job)->user,
                                  job_state_name((*job)->state), store->version(**job), request_.target);
    return Opened{std::move(store), **job, *range, std::move(key)};
  }

  Answer about_job(const std::function<double(Millis)>& cost,
                   const std::function<Answer(const Opened&)>& work_out) {
    const auto job = open(reference_, "user");
    if (!job) return job.error();
    if (auto paid = pay(cost(job->range.lived.length()) - kCostOfAList); !paid) return paid.error();
    return cached(job->key, lane_for(gpu_hours_of(*job), cost(0)), [&] { return work_out(*job); });
  }

  // Roughly. A node without GPUs counts as one.
  static double gpu_hours_of(const Opened& opened) {
    const Job& job = opened.job;
    const std::int64_t gpus =
        job.summary ? job.summary->gpus
                    : std::ranges::count_if(opened.store->documents(job).value_or({}), is_a<GpuInfo>);
    return static_cast<double>(std::max(gpus, job.recordings)) * to_seconds(opened.range.lived.length()) /
           to_seconds(kHour);
  }

  // A request that has to wait starts again in its turn, so that it holds no recording meanwhile.
  Answer cached(const std::string& key, const std::string& lane, const std::function<Answer()>& work_out) {
    if (!lane.empty() && lane != lane_ && !api_.cache_.is_ready(key)) {
      next_lane_ = lane;
      return fail("it waits for its turn");
    }
    const Abandonable work(request_.abandoned);
    return api_.cache_.get(key, work_out);
  }

  Api& api_;
  HttpRequest request_;
  Viewer viewer_;
  std::string reference_, lane_, next_lane_;
  Fields query_;
  int status_ = 0;
  double cost_ = 0, spent_ = 0;
  std::optional<Millis> retry_after_;
};

namespace {

struct Route {
  std::string_view path, parameters;
  Result<Content> (Api::Call::*answer)();
};

using C = Api::Call;
// clang-format off
constexpr Route kRoutes[] = {
    {"jobs", "search user account tag node array arrays state start end sort order limit after", &C::jobs},
    {"jobs/{id}", "user", &C::outline},
    {"jobs/{id}/report", "user window start end", &C::report},
    {"jobs/{id}/summary", "user window start end", &C::summary},
    {"jobs/{id}/series", "user window start end metric group node worker gpu agg totals max_series", &C::series},
    {"jobs/{id}/stacks", "user window start end rank role", &C::stacks},
    {"jobs/{id}/bundle", "user", &C::bundle},
    {"records", "id_prefix scheduler_id name name_part user account tag array state start end limit after", &C::records},
    {"compare", "a b a_user b_user", &C::compare},
    {"now", "partition model user node", &C::now},
    {"sweep", "jobs users", &C::sweep},
    {"health", "", &C::health},
    {"usage", "window start end by sort limit offset search user account partition qos namespace model node without", &C::usage},
    {"command", "name options operands output columns color zone", &C::command},
    {"catalogue", "", &C::catalogue},
    {"guide", "topic", &C::guide},
    {"openapi.json", "", &C::openapi},
};
// clang-format on

}  // namespace

Api::Api(OpenStore open_store, ClusterAnswers cluster, const Rules& rules, const ServeOptions& options)
    : open_store_(std::move(open_store)),
      cluster_(std::move(cluster)),
      rules_(rules),
      index_(open_store_, rules),
      allowances_(options.allowance, options.refill_per_second) {}

HttpReply Api::answer(std::string_view path, const HttpRequest& request, const Viewer& viewer) {
  const auto parts = split(path, '/');
  std::vector<std::string> steps(parts.begin(), parts.end());
  const std::string reference = steps.size() > 1 ? percent_decoded(std::exchange(steps[1], "{id}")) : "";
  const std::string pattern = join(steps, "/");
  const auto* route = std::find_if(std::begin(kRoutes), std::end(kRoutes),
                                   [&](const Route& one) { return one.path == pattern; });
  if (route == std::end(kRoutes))
    return refuse(404, "there is no such route. api/v1/openapi.json lists them", request);
  // What is not about one job may read the whole cluster, and so has a lane of its own.
  return std::make_shared<Call>(*this, request, viewer, reference)
      ->queue(pattern.starts_with("jobs/") || pattern == "command" ? "" : pattern, route->answer,
              route->parameters);
}

}  // namespace fw
