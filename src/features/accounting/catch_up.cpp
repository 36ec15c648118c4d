#include "features/accounting/catch_up.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/base/text.h"
#include "features/accounting/job_intake.h"
#include "features/health/rules/suspects.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/together.h"
#include "store/folder/folder_nodes.h"
#include "store/folder/folder_store.h"
#include "store/folder/layout.h"
#include "store/folder/node_events.h"
#include "store/folder/store_marker.h"
#include "store/ledger/ledger_home.h"
#include "store/ledger/node_history.h"
#include "store/ledger/usage_tables.h"
#include "store/prometheus/engine_nodes.h"
#include "store/prometheus/prometheus_store.h"

namespace fw {
namespace {

class CatchUp {
 public:
  CatchUp(Ledger& ledger, TakenRecordings taken, const Rules& rules, Millis now,
          std::optional<TimeRange> range)
      : ledger_(ledger),
        taken_(std::move(taken)),
        intake_(ledger, taken_, rules, now),
        rules_(rules),
        now_(now),
        range_(range) {}

  Result<void> take_folder(const std::string& root) {
    // Each holds a job's recording in memory.
    const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
    const auto places = FolderStore(root, now_).find_places("");
    if (!places) return places.error();
    for (std::size_t first = 0; first < places->size(); first += JobIntake::kJobsAtOnce) {
      std::vector<FolderNews> news(std::min(JobIntake::kJobsAtOnce, places->size() - first));
      run_together(news.size(), threads, [&](std::size_t i) { news[i] = read_job((*places)[first + i]); });
      for (auto& [rows, warnings] : news) {
        outcome_.warnings.insert(outcome_.warnings.end(), warnings.begin(), warnings.end());
        if (auto taken = rows ? intake_.take(std::move(*rows)) : Result<void>(); !taken) return taken;
      }
    }
    const auto finished = intake_.finish();
    return finished ? take_nodes(root) : finished;
  }

  // An engine cannot say what has changed, so the ledger keeps the time before which all is taken.
  Result<void> take_engine(const EngineOptions& engine) {
    // Samples can be an hour on their way, and clocks differ.
    constexpr Millis kLate = kHour + 5 * kMinute;
    const std::string name =
        fmt::format("measured {:016x} {}", stable_hash(engine.identity()), rules_.summary_stamp());
    const auto marked = ledger_.progress(name);
    if (!marked) return marked.error();
    const auto last = parse_integer(*marked);
    PrometheusStore store(engine, now_);
    Millis settled = now_;
    const TimeRange range = range_.value_or(TimeRange{last ? *last - kLate : -kForever, kForever});
    auto taken = visit_jobs(store, range, [&](const Job& job) {
      if (job.state == JobState::kRunning) settled = std::min(settled, job.ending.time);
      return intake_.take(intake_.rows_of(store, job, std::nullopt, first_day()));
    });
    if (taken) taken = take_engine_nodes(engine, range.start);
    // A job that is missing from the list may be of any time.
    if (!taken || range_ || may_have_missed_jobs_) return taken;
    for (const JobIntake::Failure& failure : intake_.failures)
      settled = std::min(settled, failure.job.ending.time);
    return ledger_.set_progress(name, std::to_string(settled));
  }

  CaughtUp outcome() {
    outcome_.measured = intake_.measured;
    for (const auto& [job, cause] : intake_.failures)
      outcome_.warnings.push_back(
          fmt::format("job {} is tried again next time: {}", printable(job.id), cause));
    return std::move(outcome_);
  }

 private:
  std::optional<Millis> first_day() const { return range_ ? std::optional(range_->start) : std::nullopt; }

  void skip_taken(FolderStore& store) const {
    store.skip_known([this](const std::string& id, const std::string& version) {
      return taken_.until(TakenRecordings::key_of(id, version)).has_value();
    });
  }

  struct FolderNews {
    std::optional<JobIntake::Rows> rows;
    std::vector<std::string> warnings;
  };

  // With a store of its own, which reads the job once, and on any thread.
  FolderNews read_job(const FolderStore::Place& place) {
    FolderStore store = FolderStore::of_folders(place.id, place.folders, now_);
    if (!range_) skip_taken(store);
    const JobPage page = store.jobs({.range = range_.value_or(TimeRange{})}, {}).value_or({});
    FolderNews news{.warnings = page.problems};
    if (page.jobs.empty()) return news;
    const Job& job = page.jobs[0];
    const bool is_whole = store.is_whole(job);
    if (!is_whole)
      news.warnings.push_back(fmt::format(
          "job {} has a file that cannot be read, and is tried again next time", printable(job.id)));
    const auto key = TakenRecordings::key_of(job.id, store.version(job));
    news.rows = intake_.rows_of(store, job, is_whole ? std::optional(key) : std::nullopt, first_day());
    return news;
  }

  Result<void> visit_jobs(Store& store, TimeRange range,
                          const std::function<Result<void>(const Job&)>& take) {
    for (Page page{kAllJobs};;) {
      const auto found = store.jobs({.range = range}, page);
      if (!found) return found.error();
      outcome_.warnings.insert(outcome_.warnings.end(), found->problems.begin(), found->problems.end());
      // A page that has a next says so among its problems.
      may_have_missed_jobs_ |= found->problems.size() > (found->next.empty() ? 0U : 1U);
      for (const Job& job : found->jobs) {
        if (auto taken = take(job); !taken) return taken;
      }
      if (found->next.empty()) return intake_.finish();
      page.after = found->next;
    }
  }

  struct NodeNews {
    std::vector<NodeEvent> events;
    std::vector<std::pair<TakenRecordings::Key, Millis>> days;  // Those that were read whole, and their ends.
  };

  void read_node_day(const std::string& folder, NodeNews& news) {
    FolderStore store = FolderStore::of_job_folder(folder, now_);
    skip_taken(store);
    const JobPage page = store.jobs({}, {}).value_or({});
    outcome_.warnings.insert(outcome_.warnings.end(), page.problems.begin(), page.problems.end());
    for (const Job& day : page.jobs) {
      for (const Event& event : store.events(day).value_or({})) {
        if (auto told = as_node_event(event)) news.events.push_back(std::move(*told));
      }
      // Today's changes with every tick.
      if (store.is_whole(day) && day.state != JobState::kRunning)
        news.days.emplace_back(TakenRecordings::key_of(day.id, store.version(day)), day.ending.time);
    }
  }

  Result<void> take_nodes(const std::string& root) {
    Database& database = ledger_.database();
    for (const std::string& node : recorded_nodes(root)) {
      NodeNews news;
      for (const std::string& day : node_days(root, node, range_.value_or(TimeRange{})))
        read_node_day(day, news);
      auto done = add_node_events(database, news.events);
      if (done && !news.days.empty())
        done = database.transaction([&]() -> Result<void> {
          for (const auto& [key, until] : news.days) {
            if (auto added = TakenRecordings::add(database, key, TakenRecordings::kAnyRules, until); !added)
              return added;
          }
          return {};
        });
      if (!done) return done;
    }
    return {};
  }

  // What befell a GPU that no job held, or that only a scrape has shown.
  Result<void> take_engine_nodes(const EngineOptions& engine, Millis since) {
    const auto events = read_engine_node_events(engine, since, now_);
    if (!events) return events.error();
    std::vector<NodeEvent> history;
    for (const Event& event : *events) {
      if (auto told = as_node_event(event)) history.push_back(std::move(*told));
    }
    return add_node_events(ledger_.database(), history);
  }

  Ledger& ledger_;
  TakenRecordings taken_;
  JobIntake intake_;
  const Rules& rules_;
  Millis now_;
  std::optional<TimeRange> range_;
  CaughtUp outcome_;
  bool may_have_missed_jobs_ = false;
};

}  // namespace

Result<CaughtUp> catch_up(const SiteStores& stores, Ledger& ledger, const Rules& rules, Millis now,
                          std::optional<TimeRange> range) {
  auto taken = TakenRecordings::read(ledger.database(), rules.summary_stamp());
  if (!taken) return taken.error();
  CatchUp run(ledger, std::move(*taken), rules, now, range);
  Result<void> done = stores.engine.url ? run.take_engine(stores.engine) : Result<void>();
  for (const std::string& folder : stores.folders) {
    if (done && !stores.engine.url) done = run.take_folder(folder);
  }
  if (!done) return done.error();
  CaughtUp outcome = run.outcome();
  if (const auto cached = refresh_usage_cache(ledger.database(), now); !cached)
    outcome.warnings.push_back("usage may be slow: " + cached.error().message);
  return outcome;
}

Result<Ledger> open_ledger_to_write(const SiteStores& stores) {
  const std::string& store = stores.shared_store;
  const bool starts_one = !store.empty() && stores.ledger == store + "/ledger.sqlite" &&
                          !path_exists(stores.ledger) && !home_of_ledger(stores.ledger);
  const auto mounted = starts_one ? check_store_is_mounted(store, stores.host_root) : Result<void>();
  return mounted ? Ledger::open(stores.ledger, Access::kWrite) : mounted.error();
}

Result<Ledger> open_current_ledger(const SiteStores& stores, const Rules& rules, Millis now,
                                   std::vector<std::string>& warnings) {
  if (const auto home = home_of_ledger(stores.ledger); home && !home->is_here) {
    warnings.push_back(
        fmt::format("the ledger is kept on {}, and this is its copy of {} ago", printable(home->host),
                    format_duration(std::max<Millis>(
                        0, now - file_status(stores.ledger).value_or(FileStatus{}).modified))));
    return Ledger::open(stores.ledger, Access::kRead);
  }
  auto ledger = open_ledger_to_write(stores);
  const auto caught_up = ledger ? catch_up(stores, *ledger, rules, now) : ledger.error();
  if (caught_up) warnings.insert(warnings.end(), caught_up->warnings.begin(), caught_up->warnings.end());
  if (!ledger) ledger = Ledger::open(stores.ledger, Access::kRead);
  if (!ledger) return caught_up.error();
  if (!caught_up) warnings.push_back("the ledger may lack the latest jobs: " + caught_up.error().message);
  return ledger;
}

Result<void> add_to_node_history(const SiteStores& stores, const std::string& node,
                                 const std::vector<Event>& events, Millis now) {
  if (events.empty()) return {};
  if (!stores.engine.url && !stores.folders.empty())
    return record_node_events(stores.folders[0], node, events, now);
  auto ledger = open_ledger_to_write(stores);
  if (!ledger) return ledger.error();
  std::vector<NodeEvent> told;
  for (const Event& event : events) {
    if (auto one = as_node_event(event)) told.push_back(std::move(*one));
  }
  auto added = add_node_events(ledger->database(), told);
  // The next sync tells of a copy that cannot be replaced.
  static_cast<void>(copy_ledger_changes(stores.ledger, ledger->database()));
  return added;
}

SiteStores site_stores(const StoreSettings& settings) {
  SiteStores stores{{settings.operators_store()}, settings.engine, settings.ledger_address()};
  // A user's own ledger also learns of their jobs that the agent recorded.
  if (path_exists(settings.site_store) && !is_same_file(settings.site_store, stores.folders[0]))
    stores.folders.push_back(settings.site_store);
  std::erase(stores.folders, "");
  if (settings.site_store != kUsualSiteStore) stores.shared_store = settings.site_store;
  stores.host_root = settings.host_root;
  return stores;
}

void update_ledger_copy(const StoreSettings& settings, Ledger& ledger, const MessageCallback& on_message) {
  // The next sync tells if this fails.
  static_cast<void>(refresh_usage_cache(ledger.database(), wall_time()));
  if (const auto copied = copy_ledger_changes(settings.ledger_address(), ledger.database()); !copied)
    on_message("warning: " + copied.error().message);
}

std::unique_ptr<NodeStore> open_node_store(const SiteStores& stores, Millis now) {
  return stores.engine.url ? open_engine_nodes(stores.engine, now) : open_folder_nodes(stores.folders, now);
}

}  // namespace fw
