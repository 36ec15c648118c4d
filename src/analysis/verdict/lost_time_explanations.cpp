#include "analysis/verdict/lost_time_explanations.h"

#include <algorithm>
#include <cmath>

#include "analysis/code/rank_words.h"
#include "analysis/host/host_limit.h"

namespace fw {
namespace {

constexpr double kMostly = 0.5;

std::string share_of_run(const JobAssessment& job, double share) {
  return fmt::format("{} of the {}", percent(share), job.is_whole_run() ? "run" : "range");
}

std::string who_waited(const JobAssessment& job) {
  const auto working = std::ranges::count_if(job.gpus, &GpuAssessment::did_work);
  return job.vendor().phrase(working == 0 ? "the steps" : working == 1 ? "the GPU" : "the GPUs");
}

const WorkerAssessment* busiest_worker(const JobAssessment& job) {
  const auto worker = std::ranges::max_element(job.workers, {}, &WorkerAssessment::cpu_seconds);
  return worker == job.workers.end() || !worker->load.cores ? nullptr : &*worker;
}

// What held the host back while the GPUs were starved, or else in the whole run.
std::optional<HostLoad> load_while_waiting(const JobAssessment& job) {
  for (const GpuAssessment* gpu : job.working_gpus()) {
    if (gpu->host_while_starved && gpu->host_while_starved->cores) return gpu->host_while_starved;
  }
  const WorkerAssessment* worker = busiest_worker(job);
  return worker ? std::optional(worker->load) : std::nullopt;
}

bool lacks_cores(HostLimit limit) {
  return limit == HostLimit::kCpuQuota || limit == HostLimit::kAllCores || limit == HostLimit::kOtherPrograms;
}

// Past a few dozen, workers get in each other's way, and the work itself has to shrink.
std::optional<double> workers_to_keep_up(const LoaderWorkers& loader) {
  constexpr double kReasonable = 64;
  if (loader.needed <= 0 || loader.needed > kReasonable) return std::nullopt;
  return std::max({loader.needed, loader.count + 1, 2.0});
}

std::string workers_to_use(const LoaderWorkers& loader) {
  const auto workers = workers_to_keep_up(loader);
  return workers ? fmt::format("about {:.0f} workers", *workers) : "many more workers";
}

// One for each worker and each rank.
std::optional<double> cores_for_busy_workers(const JobAssessment& job) {
  const auto workers = workers_to_keep_up(job.code->loader);
  const auto count = [](const auto& all) { return std::max(1.0, static_cast<double>(all.size())); };
  const double ranks_on_a_node = std::ceil(count(job.code->last_seen) / count(job.latest_workers()));
  return workers ? std::optional((*workers + 1) * ranks_on_a_node) : std::nullopt;
}

std::string cheaper_samples(const std::optional<HotLine>& line) {
  return line && line->calling.ends_with("decoding") ? "Decode once and store the result"
                                                     : "Make that line cheaper, do its work once beforehand";
}

void explain_loading_in_main(const JobAssessment& job, const LostTime& lost, Verdict& verdict) {
  const LoaderWorkers& loader = job.code->loader;
  const bool is_blocked = lost.blocked >= kMostly;
  verdict.evidence.push_back(
      fmt::format("{}, and {}.",
                  loader.count > 0 ? "The loop itself prepared the batches, beside its loader's workers"
                                   : "There were no loader workers: the loop itself fetched each batch",
                  is_blocked ? "was mostly blocked on a read or a wait" : "was mostly computing"));
  verdict.evidence.push_back(describe_place(lost));
  if (loader.count > 0) {
    verdict.advice = {"Move that work into the dataset or its collate_fn, where the workers do it."};
  } else {
    verdict.advice = {fmt::format(
        "Load in the background, with {} (num_workers){}", workers_to_use(loader),
        is_blocked ? ". They would mostly wait, so they need few cores." : " and a core for each.")};
    if (!is_blocked) verdict.advice[0].cores = cores_for_busy_workers(job);
  }
}

void explain_loading_in_workers(const JobAssessment& job, const LostTime& lost, const Thresholds& limits,
                                Verdict& verdict) {
  constexpr double kAllBusy = 0.8, kSeldomBusy = 0.35;
  const LoaderWorkers& loader = job.code->loader;
  if (loader.count <= 0) {
    verdict.evidence = {"No workers of Python's were seen, so the loader works in native code or elsewhere.",
                        describe_place(lost)};
    verdict.advice = {
        "Let the loader prepare more batches at a time and further ahead, or make each cheaper."};
    return;
  }
  if (loader.busy < kSeldomBusy * std::max(1.0, loader.count) && loader.busy < kMostly) {
    verdict.evidence = {
        "The loader's workers were seldom busy, so the time went to starting them or to handing batches "
        "over.",
        describe_place(lost)};
    verdict.advice = {
        "If the workers start anew in each epoch, keep them (persistent_workers=True). Let each batch be a "
        "few large tensors."};
    return;
  }
  const bool is_blocked = loader.blocked >= kMostly, is_one = loader.count <= 1;
  const char* noun = loader.line && loader.line->role == ThreadRole::kOther ? "thread" : "worker";
  const std::string who = is_one ? fmt::format("The loader's one {} was", noun)
                          : loader.busy >= kAllBusy * loader.count
                              ? fmt::format("The loader's {:.0f} {}s were all", loader.count, noun)
                              : fmt::format("On average {} of the loader's {:.0f} {}s were",
                                            short_number(loader.busy), loader.count, noun);
  verdict.evidence.push_back(
      fmt::format("{} {}{}.", who, is_blocked ? "blocked on a read or a wait" : "busy",
                  loader.line ? fmt::format(", and spent {} of that time at {}", percent(loader.line->share),
                                            describe_line(*loader.line))
                              : ""));
  if (loader.line) verdict.site = loader.line->site;
  if (is_blocked) {
    verdict.advice = {
        fmt::format("Use {}, which need few cores since they wait, or bring the data nearer: a local disk, "
                    "and larger files.",
                    workers_to_use(loader))};
    return;
  }
  const auto load = load_while_waiting(job);
  const HostLimit limit = load ? find_host_limit(*load, limits) : HostLimit::kNone;
  if (lacks_cores(limit)) verdict.evidence.push_back(describe_host_limit(limit, *load));
  verdict.advice = {fmt::format("{}, or use {} and a core for each{}.", cheaper_samples(loader.line),
                                workers_to_use(loader),
                                lacks_cores(limit) ? ". The job was already short of cores" : "")};
  verdict.advice[0].cores = cores_for_busy_workers(job);
}

// How much rarer it would have to be to take a twentieth of the run.
std::string less_often(const LostTime& lost) {
  constexpr double kSmallShare = 0.05, kBeyondReason = 0.99;
  const double share = std::min(lost.share, kBeyondReason);
  return fmt::format("{:.0f} times less often",
                     std::max(2.0, std::ceil(share / (1 - share) * (1 - kSmallShare) / kSmallShare)));
}

void explain_host_code(const JobAssessment& job, const LostTime& lost, Verdict& verdict) {
  const std::string share = share_of_run(job, lost.share), who = who_waited(job);
  if (lost.is_launching) {
    verdict.headline =
        fmt::format("Starved: {} outran the Python that launches the kernels, for {}.", who, share);
    verdict.advice = {"Launch fewer, larger kernels: larger batches, torch.compile or CUDA graphs."};
  } else if (lost.in_files >= kMostly) {
    verdict.headline = fmt::format("Held up by files: {} waited for the loop's own I/O for {}.", who, share);
    verdict.advice = {"Do that less often, in a background thread, or on a local disk."};
  } else if (lost.blocked >= kMostly) {
    verdict.headline =
        fmt::format("Held up by a wait: {} stood still while the loop slept, for {}.", who, share);
    verdict.advice = {"Take that wait out of the loop, or move it to a background thread."};
  } else {
    verdict.headline =
        fmt::format("Held up by Python: {} waited for code outside the model for {}.", who, share);
    verdict.advice = {"Replace that loop with operations on whole tensors, or run it only now and then."};
  }
  if (!lost.is_launching && lost.line && !lost.line->calling.empty() &&
      std::max(lost.blocked, lost.in_files) < kMostly)
    verdict.advice = {"Run that only now and then, or replace it with operations on whole tensors."};
}

const char* advice_on_compilation(const std::vector<PhasesAt>& timeline) {
  constexpr double kRecurring = 0.2;
  double all = 0, late = 0;
  for (std::size_t i = 0; i < timeline.size(); ++i) {
    all += timeline[i].seconds[Phase::kCompilation];
    if (i > timeline.size() * 2 / 3) late += timeline[i].seconds[Phase::kCompilation];
  }
  return late > kRecurring * all
             ? "It compiled again and again. Keep shapes and static arguments the same from step to step."
             : "Keep the compiler's cache between runs, or do more work in one run.";
}

std::string advice_on_start_up(const LostTime& lost) {
  if (lost.line && lost.line->calling.starts_with("importing"))
    return lost.blocked >= kMostly
               ? "The imports waited for files. Put the environment on a local disk or in a container image."
               : "Import only what the run needs, or do more work in one run.";
  return "Do that set-up once and save its result, or do more work in one run.";
}

// The stacks of a program without a known framework still show where it loads.
std::optional<HotLine> line_that_loads(const JobAssessment& job) {
  if (!job.code || !job.code->speaks_for_job()) return std::nullopt;
  const auto data = std::ranges::find(job.code->lost, VerdictCause::kDataLoading, &LostTime::cause);
  if (data == job.code->lost.end()) return std::nullopt;
  auto line = job.code->loader.were_waited_for ? job.code->loader.line : data->line;
  return line && line->share > 0.5 ? line : std::nullopt;
}

}  // namespace

std::string describe_place(const LostTime& lost) {
  return lost.line
             ? fmt::format("{} of that time was at {}.", percent(lost.line->share), describe_line(*lost.line))
             : "";
}

Verdict explain_lost_time(const JobAssessment& job, const LostTime& lost, const Thresholds& limits) {
  using enum VerdictCause;
  Verdict verdict{.cause = lost.cause, .ranks = lost.ranks};
  if (lost.line) verdict.site = lost.line->site;
  const std::string share = share_of_run(job, lost.share);
  const auto say = [&](std::string headline, std::string advice) {
    verdict.headline = std::move(headline);
    verdict.advice = {std::move(advice)};
  };
  switch (lost.cause) {
    case kDataLoading:
      if (job.code->samples == 0) return explain_data_wait(job, job.code->data_wait, limits);
      verdict.headline = fmt::format("Starved: {} waited for data for {}.", who_waited(job), share);
      if (job.code->loader.were_waited_for) {
        explain_loading_in_workers(job, lost, limits, verdict);
      } else {
        explain_loading_in_main(job, lost, verdict);
      }
      break;
    case kCheckpointing:
      say(fmt::format("Held up by checkpoints: saving took {}.", share),
          fmt::format("Save {}, or in the background.", less_often(lost)));
      break;
    case kEvaluation:
      say(fmt::format("Held up by evaluation: it took {}.", share),
          fmt::format("Evaluate {}, or on fewer samples.", less_often(lost)));
      break;
    case kStartUp: {
      constexpr double kNoticeable = 0.02;
      const double all = job.code->shares[Phase::kStartUp] * job.code->coverage;
      say(fmt::format("Slow to start: {} went by before the first step.", share_of_run(job, all)),
          advice_on_start_up(lost));
      if (all - lost.share >= kNoticeable)
        verdict.evidence.push_back(
            fmt::format("Without the imports and set-up that any job needs, it was {}.", share));
      break;
    }
    case kCompilation:
      say(fmt::format("Held up by compilation: it took {}.", share),
          advice_on_compilation(job.code->timeline));
      break;
    case kSynchronization:
      say(fmt::format("Starved: the loop kept waiting for results, which left {} idle for {}.",
                      who_waited(job), share),
          "Keep results in tensors, and read them (item, cpu, print) only every so many steps.");
      break;
    case kCommunication:
      say(fmt::format("Communication-bound: the ranks waited for each other for {}.", share),
          "Exchange less, or less often: accumulate gradients (no_sync), use larger batches, or join small "
          "collectives into one.");
      break;
    default: explain_host_code(job, lost, verdict);
  }
  if (lost.cause != kDataLoading) verdict.evidence.push_back(describe_place(lost));
  constexpr double kNoticeablyLess = 0.05;
  const bool can_be_hidden = lost.cause == kDataLoading || (lost.cause == kHostCode && !lost.is_launching);
  if (can_be_hidden && lost.spent - lost.share >= kNoticeablyLess)
    verdict.evidence.push_back(job.vendor().phrase(fmt::format(
        "That took {} in all, but the GPU kept working for part of it.", share_of_run(job, lost.spent))));
  if (!lost.ranks.empty())
    verdict.evidence.push_back(
        fmt::format("Only {} did that, and the others waited.", describe_ranks(lost.ranks)));
  std::erase(verdict.evidence, "");
  verdict.advice.front().max_speedup = speedup_without(lost.most_share);
  return verdict;
}

Verdict explain_data_wait(const JobAssessment& job, double share, const Thresholds& limits) {
  Verdict verdict{.headline = fmt::format("Starved: steps waited for data {} of the time.", percent(share)),
                  .cause = VerdictCause::kDataLoading};
  const auto load = load_while_waiting(job);
  const HostLimit limit = load ? find_host_limit(*load, limits) : HostLimit::kNone;
  if (const auto line = line_that_loads(job)) {
    verdict.site = line->site;
    verdict.evidence.push_back(fmt::format("Most of the loading was at {}.", describe_line(*line)));
  }
  if (load) verdict.evidence.push_back(describe_host_limit(limit, *load));
  const char* advice =
      lacks_cores(limit) ? "Give the loader's workers more cores, or make each sample cheaper to prepare."
      : limit == HostLimit::kIo && !mostly_writes(*load)
          ? "Copy the data to a local disk first, pack small files into shards, and prefetch with more "
            "loader workers."
          : "Use more loader workers, and cores for them, or make each sample cheaper to read and prepare.";
  verdict.advice = {{advice, speedup_without(share)}};
  return verdict;
}

Verdict explain_time_between_steps(double share) {
  return {
      .state = "starved",
      .headline =
          fmt::format("Probably starved: {} of the time passed between steps, outside the loop's own timer.",
                      percent(share)),
      .evidence = {"The log does not say on what. It is most often the wait for the next batch, but saving, "
                   "evaluating, or a timer that does not wait for the GPU would look the same."},
      .advice = {
          {"Shorten what the loop does between steps: flopwatch run -- COMMAND names the line. If that is "
           "the loader, give it more workers.",
           speedup_without(share)}}};
}

}  // namespace fw
