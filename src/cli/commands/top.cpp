#include <unistd.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "cli/options/job_options.h"
#include "cli/options/recording_options.h"
#include "cli/served/ask_server.h"
#include "cli/settings/settings.h"
#include "cli/terminal/screen.h"
#include "features/now/now_output.h"
#include "features/now/now_watch.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "record/sampling/machine_watch.h"
#include "render/report/report.h"
#include "render/series/live_text.h"

namespace fw {
namespace {

constexpr Millis kUsualWindow = 10 * kMinute, kUsualRefresh = kSecond, kShortestRefresh = 100,
                 kClusterRefresh = 10 * kSecond;

struct TopOptions {
  Millis window, refresh;
  bool is_machine = false;  // And not a job.
};

using NextView = std::function<Result<LiveView>()>;

bool prints_once(const Context& context) {
  return context.arguments.has("--once") || context.is_machine_readable() || !::isatty(STDOUT_FILENO) ||
         context.environment.text("TERM") == "dumb";
}

Result<void> print_view(const Context& context, const Result<LiveView>& view, bool is_machine) {
  if (!view) return view.error();
  return context.print_answer(
      report_answer(view->report, [&] { return live_text(*view, is_machine, context.terminal()); }));
}

// It is drawn again when the terminal's size changes. False when the user wants to leave.
Result<bool> show_until(Screen& screen, const std::function<std::string()>& text, Millis due) {
  do {
    if (auto shown = screen.show(text()); !shown) return shown.error();
    if (!screen.wait(due - time_since_boot())) return false;
  } while (time_since_boot() < due);
  return true;
}

// Reading a large job from a shared filesystem must not become a load of its own.
Millis next_screen_at(Millis started, Millis refresh) {
  return started + std::max(refresh, 5 * (time_since_boot() - started));
}

// Until the user leaves or the job ends. Gives the last view.
Result<LiveView> follow(const Context& context, Screen& screen, const NextView& next, const TopOptions& own) {
  while (true) {
    const Millis started = time_since_boot();
    auto view = next();
    if (!view || view->report.assessment.job.state != JobState::kRunning) return view;
    const auto stays = show_until(
        screen, [&] { return live_text(*view, own.is_machine, context.terminal()); },
        next_screen_at(started, own.refresh));
    if (!stays || !*stays) return stays ? view : stays.error();
  }
}

Result<LiveView> watch_machine(const Context& context, RunOptions options, const TopOptions& own) {
  // First, since the sources' threads must inherit its blocked signals.
  std::optional<Screen> screen;
  if (!prints_once(context)) screen.emplace();
  options.schedule = Schedule(own.refresh);
  MachineWatch watch(std::move(options), MachineWatch::Scope::kMachine, own.window + kMinute);
  const auto view = [&] {
    return build_live_view(watch.store(), watch.store().job(), own.window, wall_time(),
                           context.settings.rules);
  };
  if (!screen) {
    watch.warm_up();
    return view();
  }
  sleep_for(kShortestRefresh);
  return follow(
      context, *screen,
      [&] {
        watch.sample();
        return view();
      },
      own);
}

Result<LiveView> watch_job(const Context& context, std::vector<std::string> references,
                           const TopOptions& own) {
  const auto next = [&]() -> Result<LiveView> {
    Context now = context;
    now.now = wall_time();
    const auto opened = open_job_in_range(now, references);
    if (!opened) return opened.error();
    // "last" and a name must keep their meaning when another job starts.
    if (references[0] != "-" && !path_exists(references[0])) references = {opened->job.id};
    return build_live_view(*opened->store, opened->job, own.window, now.now, context.settings.rules);
  };
  auto first = next();
  if (!first || first->report.assessment.job.state != JobState::kRunning || prints_once(context))
    return first;
  Screen screen;
  return follow(context, screen, next, own);
}

Result<void> watch_served_job(Context context, Millis refresh) {
  // Any faster would use up what the server allows a user.
  refresh = std::max(refresh, 2 * kSecond);
  for (std::optional<Screen> screen; !prints_once(context);) {
    const Millis started = time_since_boot();
    context.now = wall_time();
    const auto opened = open_job_in_range(context, context.arguments.operands);
    if (!opened || opened->job.state != JobState::kRunning) break;
    context.arguments.operands = {opened->job.id};
    const auto text = screen_from_server(context);
    if (!text) return text.error();
    if (!screen) screen.emplace();
    const auto stays = show_until(*screen, [&] { return *text; }, next_screen_at(started, refresh));
    if (stays && *stays) continue;
    screen.reset();
    return stays ? print(*text) : stays.error();
  }
  return run_on_server(context);
}

std::vector<std::string> newest_running_job(const Context& context) {
  const auto store = context.open_store();
  if (!store) return {};
  const JobPage page =
      (*store)
          ->jobs({.user = user_name(context.environment), .states = {JobState::kRunning}}, {.limit = 1})
          .value_or({});
  return page.jobs.empty() ? std::vector<std::string>() : std::vector{page.jobs[0].id};
}

// A store that goes away is news, and the last screen must not stand in for it.
std::string unreadable_cluster(const Context& context, const Error& why) {
  return context.terminal().wrap("", "The cluster cannot be read: " + why.message, Colour::kBoldRed);
}

Result<void> watch_served_cluster(const Context& context, Millis refresh) {
  if (prints_once(context)) return run_on_server(context);
  auto text = screen_from_server(context);
  if (!text) return text.error();
  for (Screen screen;; text = screen_from_server(context)) {
    const auto stays = show_until(
        screen, [&] { return text ? *text : unreadable_cluster(context, text.error()); },
        time_since_boot() + refresh);
    if (!stays || !*stays) return stays ? Result<void>() : stays.error();
  }
}

Result<void> watch_cluster(const Context& context, const AlertSettings& alerts, Millis refresh) {
  const Arguments& arguments = context.arguments;
  if (is_for_server(context)) return watch_served_cluster(context, refresh);
  const auto filter = NowFilter::of(arguments.text("--partition"), arguments.text("--model"),
                                    arguments.text("--user"), arguments.text("--node"));
  if (!filter) return filter.error();
  NowWatch watch(site_stores(context.settings), alerts, context.settings.rules);
  const auto cluster_screen = [&]() -> Result<ClusterNow> {
    auto whole = watch.current();
    if (!whole) return whole;
    if (!whole->has_agents)
      return fail(
          "no agent has written to the store, so nothing is known of the cluster. flopwatch doctor checks "
          "it");
    return view_of(std::move(*whole), *filter, [&](const std::string& user, const std::string& account) {
      return context.may_see(user, account);
    });
  };
  auto view = cluster_screen();
  if (!view) return view.error();
  if (prints_once(context)) return context.print_answer(now_answer(*view, context.terminal()));
  for (Screen screen;; view = cluster_screen()) {
    const auto text = [&] {
      return view ? answer_text(now_answer(*view, context.terminal()), Format::kTable)
                  : unreadable_cluster(context, view.error());
    };
    const auto stays = show_until(screen, text, time_since_boot() + refresh);
    if (!stays || !*stays) return stays ? Result<void>() : stays.error();
  }
}

Result<void> top(Context& context, const Settings& all) {
  const Arguments& arguments = context.arguments;
  const auto window = duration_option(context, "--window"), refresh = duration_option(context, "--refresh");
  if (!window || !refresh) return (window ? refresh : window).error();
  TopOptions own{.window = window->value_or(kUsualWindow), .refresh = refresh->value_or(kUsualRefresh)};
  if (own.refresh < kShortestRefresh)
    return misuse("--refresh: the shortest is {}", format_duration(kShortestRefresh));
  const bool wants_machine = arguments.has("--machine") || arguments.has("--dcgm-exporter");
  if (arguments.has("--cluster")) {
    if (wants_machine || !arguments.operands.empty() || *window)
      return misuse("--cluster takes no job, --machine or --window");
    return watch_cluster(context, all.alerts, refresh->value_or(kClusterRefresh));
  }
  for (const char* name : {"--partition", "--model", "--user", "--node"}) {
    if (arguments.has(name)) return misuse("{} narrows --cluster", name);
  }
  if (wants_machine && !arguments.operands.empty())
    return misuse("--machine and --dcgm-exporter are for this machine, and not for a job");

  const std::vector<std::string> references =
      wants_machine || !arguments.operands.empty() ? arguments.operands : newest_running_job(context);
  own.is_machine = references.empty();
  context.arguments.operands = references;
  if (is_for_server(context)) return watch_served_job(context, own.refresh);
  if (!own.is_machine) return print_view(context, watch_job(context, references, own), own.is_machine);
  auto options = parse_source_options(context, all.recording);
  return options ? print_view(context, watch_machine(context, std::move(*options), own), own.is_machine)
                 : options.error();
}

}  // namespace

Command top_command() {
  return {
      "top",
      "Watch a running job, this machine or the whole cluster, live",
      {"JOB", "An id, a name or a Slurm job id (default: your newest running job, else this machine)", 0, 1},
      std::vector<Option>{
          {"--machine", "", "This machine, even while a job runs"},
          {"--cluster", "", "Every node and GPU that an agent records, as it is now"},
          {"--partition", "NAME", "With --cluster: only this partition"},
          {"--model", "NAME", "With --cluster: only this GPU model"},
          {"--user", "NAME", "With --cluster: only the GPUs that this user holds"},
          {"--node", "NODES", "With --cluster: only these, such as gpu[01-04]"},
          {"--window", "DURATION", "How far back it looks (default: 10m)"},
          {"--refresh", "DURATION", "The time between screens (default: 1s, and 10s with --cluster)"},
          {"--once", "", "Print one screen, as it does into a pipe"}} +
          source_options(),
      "  flopwatch top\n  flopwatch top 4815162 --window 1h\n  flopwatch top --cluster --partition gpu",
      top};
}

}  // namespace fw
