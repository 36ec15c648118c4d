#include "render/report/workload_text.h"

#include <algorithm>
#include <cmath>

#include "analysis/verdict/server_verdict.h"
#include "core/base/text.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

using Figure = std::optional<double>;

// Figures in one line, without those that are missing.
class FigureLine {
 public:
  // `pattern` has "{}" where the figure goes.
  FigureLine& add(std::string_view pattern, Figure value, std::string (*spell)(double) = large_number) {
    if (value) parts_.push_back(replace_all(pattern, "{}", spell(*value)));
    return *this;
  }
  FigureLine& add(std::string text) {
    if (!text.empty()) parts_.push_back(std::move(text));
    return *this;
  }
  std::string text() const { return join(parts_, " · "); }

 private:
  std::vector<std::string> parts_;
};

std::string whole(double value) { return fmt::format("{:.0f}", value); }
std::string four_digits(double value) { return fmt::format("{:.4g}", value); }
std::string fine_percent(double ratio) { return fmt::format("{:.1f}%", ratio * 100); }

std::string labelled(std::string_view label, const std::string& text, const Terminal& terminal) {
  return text.empty()
             ? ""
             : terminal.wrap("  " + terminal.paint(Colour::kDim, pad_right(std::string(label), 10)), text);
}

std::vector<TitledLine> training_lines(const Training& training, const Vendor& vendor) {
  const bool of_epochs = training.producer.ends_with("epochs");
  FigureLine steps, rates;
  steps.add(training.producer)
      .add(training.steps ? counted(std::llround(*training.steps), of_epochs ? "epoch" : "step") + " logged"
                          : "");
  steps
      .add(of_epochs ? "last epoch {}" : "last step {}",
           training.last_step == training.steps ? Figure() : training.last_step, whole)
      .add(of_epochs ? "{} an epoch" : "{} a step", training.step_seconds, short_seconds)
      .add("loss {}", training.loss, four_digits);
  rates.add("{} tokens/s", training.tokens_per_second)
      .add("{} tokens/s per GPU", training.devices == 1.0 ? Figure() : training.tokens_per_gpu)
      .add("{} samples/s", training.samples_per_second);
  rates.add("{} TFLOP/s per GPU", training.flops_per_gpu ? *training.flops_per_gpu / 1e12 : Figure())
      .add("data wait {}", training.data_wait, percent)
      .add("{} between steps", training.between_steps, percent);
  rates.add("{} of the time in productive steps", training.productive_share, percent)
      .add("{} tokens/J", training.tokens_per_joule);

  std::string mfu = training.mfu ? describe_mfu(*training.mfu) : "";
  constexpr double kSame = 0.005;
  if (training.mfu && training.reported_mfu && std::abs(*training.reported_mfu - training.mfu->value) > kSame)
    mfu += fmt::format(" The job's own log says {}.", fine_percent(*training.reported_mfu));
  if (training.estimated_mfu && training.mfu->source != "estimate")
    mfu += fmt::format(" The profiling counters suggest {}.", percent(*training.estimated_mfu));
  if (!training.why_no_mfu.empty()) mfu += " " + training.why_no_mfu;
  // With no steps read, the figures are the stacks' own, which have a line of their own.
  if (steps.text().empty() && !training.tokens_per_second && !training.samples_per_second)
    return {{"MFU", training.mfu ? mfu : ""}};
  return {{"Training", steps.text()}, {"", vendor.phrase(rates.text())}, {"MFU", mfu}};
}

std::vector<TitledLine> server_lines(const Inference& server) {
  FigureLine totals, rates, load;
  totals.add(server.info.software)
      .add(clipped(server.info.model.value_or(""), 60))
      .add("{} requests", server.requests)
      .add("{} tokens generated", server.tokens);
  rates.add("{} requests/s", server.requests_per_second)
      .add("{} tokens/s", server.tokens_per_second)
      .add("{} tokens/s per user", server.tokens_per_user)
      .add("{} requests/s per user", server.requests_per_user);
  load.add("{} running", server.running)
      .add("{} waiting", server.waiting)
      .add("KV cache {}", server.kv_cache, percent);
  const std::string best =
      !server.best_tokens_per_second
          ? ""
          : fmt::format(
                "{} tokens/s, with the 99th percentiles under {} to the first token and {} between tokens.",
                large_number(*server.best_tokens_per_second), short_seconds(server.ttft_target),
                short_seconds(server.itl_target));
  return {{"Server", totals.text()},
          {"", rates.text()},
          {"", load.text()},
          {"Best", best},
          {"MBU",
           server.mbu ? fmt::format("{}: {}.", percent(*server.mbu), server.mbu_basis) : server.mbu_basis}};
}

std::string nccl_line(const NcclLinks& nccl) {
  if (nccl.networks.empty() && nccl.links == 0) return "";
  FigureLine line;
  line.add(nccl.networks.empty() ? "" : "network " + nccl.networks)
      .add(nccl.hosts > 0 ? counted(std::llround(nccl.hosts), "host") : "");
  line.add(nccl.links > 0 ? fmt::format("{:.0f} links between nodes, {:.0f} with GPUDirect", nccl.links,
                                        nccl.direct_links)
                          : "no link between nodes");
  return line.text();
}

std::string seconds_or_nothing(Figure value) { return value ? short_seconds(*value) : ""; }

std::string healthy_range(const ScoreRule& rule) {
  const std::string most = format_value(rule.healthy_max, rule.unit);
  return rule.healthy_min == rule.healthy_max
             ? most
             : fmt::format("{} to {}", format_value(rule.healthy_min, rule.unit), most);
}

}  // namespace

std::vector<TitledLine> workload_figures(const JobAssessment& job) {
  const Workload& workload = job.workload;
  std::vector<TitledLine> lines;
  if (workload.training) lines = training_lines(*workload.training, job.vendor());
  if (workload.inference) std::ranges::move(server_lines(*workload.inference), std::back_inserter(lines));
  if (workload.nccl) lines.push_back({"NCCL", nccl_line(*workload.nccl)});
  std::erase_if(lines, [](const TitledLine& line) { return line.text.empty(); });
  return lines;
}

std::string workload_lines(const JobAssessment& job, const Terminal& terminal) {
  std::string out;
  for (const auto& [title, text] : workload_figures(job)) out += labelled(title, text, terminal);
  return out;
}

std::string latency_table(const JobAssessment& job, const Terminal& terminal) {
  const auto& server = job.workload.inference;
  if (!server) return "";
  TextTable table({{"Latency"}, figures("Mean"), figures("p50"), figures("p99"), figures("Count")});
  for (const auto& [name, latency] : {std::pair("To the first token", &server->ttft),
                                      {"Between tokens", &server->itl},
                                      {"Whole request", &server->request},
                                      {"In the queue", &server->queue}}) {
    if (latency->count > 0)
      table.add({name, seconds_or_nothing(latency->mean), describe_quantile(latency->p50),
                 describe_quantile(latency->p99), large_number(latency->count)});
  }
  return table.has_figures() ? table.render(terminal, "  ") : "";
}

std::string collective_table(const JobAssessment& job, const Terminal& terminal, bool all_rows) {
  std::vector<Collective> all = job.workload.collectives;
  const std::size_t count = rows_to_show(all.size(), all_rows);
  if (count < all.size())
    std::stable_sort(all.begin(), all.end(), [](const Collective& a, const Collective& b) {
      return a.bus_bandwidth < b.bus_bandwidth;
    });
  TextTable table({{"Collective"},
                   figures("Ranks"),
                   figures("Nodes"),
                   figures("Size"),
                   figures("Bus bandwidth"),
                   figures("Of link"),
                   {""}});
  for (const Collective& one : std::span(all).first(count)) {
    const bool is_pair = one.hosts.size() == 2 && all.size() > 2;
    table.add({clipped(one.operation, 24), shown(one.ranks, Unit::kCount), shown(one.nodes, Unit::kCount),
               shown(one.size, Unit::kBytes), shown(one.bus_bandwidth, Unit::kBytesPerSecond),
               shown(one.share_of_link(), Unit::kRatio),
               clipped((is_pair ? join(one.hosts, "+") : "") + (one.failure.empty() ? "" : " failed"), 40)});
  }
  return table.has_figures() ? table.render(terminal, "  ") + rows_left_out(all.size() - count, terminal)
                             : "";
}

std::string profile_section(const JobAssessment& job, const Terminal& terminal, bool all_rows) {
  constexpr std::size_t kUsualRows = 8;
  const auto& profile = job.workload.profile;
  if (!profile) return "";
  FigureLine what, shares;
  what.add(profile->tool)
      .add("{} from the first kernel to the last", profile->span, short_seconds)
      .add(counted(std::llround(profile->kernel_count), "kernel"))
      .add("{} under 10 µs", profile->tiny_kernels, percent);
  shares.add("idle {}", profile->idle, percent)
      .add("compute {}", profile->compute, percent)
      .add("communication and copies alone {}", profile->non_compute, percent)
      .add("{} of communication overlapped", profile->overlap, percent);

  TextTable table({figures("Time"),
                   figures("Share"),
                   figures("Count"),
                   figures("Compute"),
                   figures("Memory"),
                   figures("Occupancy"),
                   {"Kernel"}});
  const std::size_t count =
      all_rows ? profile->kernels.size() : std::min(kUsualRows, profile->kernels.size());
  for (const ProfiledKernel& kernel : std::span(profile->kernels).first(count)) {
    table.add(
        {seconds_or_nothing(kernel.seconds), shown(kernel.share, Unit::kRatio), large_number(kernel.count),
         shown(kernel.compute, Unit::kRatio), shown(kernel.memory, Unit::kRatio),
         shown(kernel.occupancy, Unit::kRatio),
         clipped(kernel.name, std::max<std::size_t>(terminal.width, 80) - (kernel.occupancy ? 56 : 28))});
  }
  return stack({labelled("Profile", what.text(), terminal) + labelled("", shares.text(), terminal),
                count > 0
                    ? table.render(terminal, "  ") + rows_left_out(profile->kernels.size() - count, terminal)
                    : ""});
}

std::string scorecard_table(const Report& report, const Terminal& terminal) {
  TextTable table({{"Scorecard"},
                   {report.assessment.lived.length() > kScorecardWindow ? "Last 12 hours" : ""},
                   figures("Value"),
                   {"Healthy"},
                   {"Status"}});
  bool says_something = false;
  for (const auto& [rule, value, status, note] : report.scorecard) {
    if (!value) continue;
    const bool applies = status != "not_applicable";
    says_something |= applies && (rule.id != "data_loader" || !report.assessment.gpus.empty() ||
                                  report.assessment.workload.training);
    const std::string word = !applies ? ""
                                      : terminal.paint(status == "act"     ? Colour::kRed
                                                       : status == "watch" ? Colour::kYellow
                                                                           : Colour::kGreen,
                                                       status) +
                                            " ";
    table.add({report.assessment.vendor().phrase(rule.layer), report.assessment.vendor().phrase(rule.title),
               shown(value, rule.unit), healthy_range(rule),
               word + (note.empty() ? ""
                                    : terminal.paint(Colour::kDim,
                                                     "(" + report.assessment.vendor().phrase(note) + ")"))});
  }
  return says_something ? table.render(terminal, "  ") : "";
}

std::string describe_mfu(const Mfu& mfu) {
  if (mfu.source == "estimate")
    return fmt::format("{} (estimate) of {}, from {}.", percent(mfu.value), describe_peak(mfu.peak),
                       mfu.convention);
  return fmt::format("{} of {}, by {}.", fine_percent(mfu.value), describe_peak(mfu.peak), mfu.convention);
}

}  // namespace fw
