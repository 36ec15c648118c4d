#include "render/list_text.h"

#include "core/catalogue.h"
#include "core/text.h"
#include "render/job_words.h"
#include "render/text_table.h"

namespace fw {

std::string job_list_text(const JobList& list, const Terminal& terminal) {
  const bool several_users = std::any_of(list.jobs.begin(), list.jobs.end(),
                                         [&](const Job& job) { return job.user != list.jobs[0].user; });
  TextTable table({{"Id"},
                   {"Name"},
                   {"User"},
                   {"Started"},
                   figures("Length"),
                   {"State"},
                   {"Verdict"},
                   figures("GPUs"),
                   figures("Util"),
                   figures("GPU-hours")});
  for (const Job& job : list.jobs) {
    const JobSummary summary = job.summary.value_or(JobSummary{});
    const std::string cause = cause_of_end(job, false);
    const std::string state =
        std::string(job_state_name(job.state)) + (cause.empty() ? "" : fmt::format(" ({})", cause));
    table.add({printable(job.id), clipped(job.name, 28) + (job.simulated ? " (simulated)" : ""),
               several_users ? clipped(job.user, 16) : "",
               job.dated ? format_local_time(job.start).substr(0, 16) : "-",
               job.from_log && job.lifetime().length() == 0 ? "-" : format_duration(job.lifetime().length()),
               terminal.paint(!cause.empty()    ? Colour::kRed
                              : job.has_ended() ? Colour::kPlain
                                                : Colour::kYellow,
                              state),
               printable(summary.verdict), summary.gpus ? std::to_string(summary.gpus) : "",
               summary.gpu_utilization ? percent(*summary.gpu_utilization) : "",
               summary.gpus && summary.gpu_hours ? short_number(*summary.gpu_hours) : ""});
  }
  return table.render(terminal) +
         (list.next.empty()
              ? ""
              : terminal.paint(Colour::kDim, fmt::format("There are more: add --after {}, or raise --limit.",
                                                         printable(list.next))) +
                    "\n");
}

std::string catalogue_text(const std::vector<const Metric*>& metrics, const Terminal& terminal) {
  std::size_t key_width = 0;
  for (const Metric* metric : metrics) key_width = std::max(key_width, metric->key.size());
  std::string out;
  std::string_view group;
  for (const Metric* metric : metrics) {
    if (metric->group != group)
      out += (out.empty() ? "" : "\n") + terminal.paint(Colour::kBold, metric->group) + "\n";
    group = metric->group;
    out += terminal.wrap(
        fmt::format("{} {:<{}}  {}  ", metric->shown_by_default ? '*' : ' ', metric->key, key_width,
                    terminal.paint(Colour::kDim, fmt::format("{:<7}", unit_name(metric->unit)))),
        metric->help);
  }
  return out + "\n" + terminal.paint(Colour::kDim, "* shown by 'flopwatch get' when no metric is named") +
         "\n";
}

std::vector<std::pair<std::string, std::int64_t>> group_sizes() {
  std::vector<std::pair<std::string, std::int64_t>> sizes;
  for (const std::string& group : metric_groups()) {
    sizes.emplace_back(group, std::count_if(catalogue().begin(), catalogue().end(),
                                            [&](const Metric& metric) { return metric.group == group; }));
  }
  return sizes;
}

std::string groups_text(const Terminal& terminal) {
  TextTable table({{"Group"}, figures("Metrics")});
  for (const auto& [group, size] : group_sizes()) table.add({group, std::to_string(size)});
  return table.render(terminal);
}

}  // namespace fw
