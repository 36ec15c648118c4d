#include "query/jobs/sweep_comparison.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "query/jobs/job_labels.h"
#include "query/jobs/job_list.h"

namespace fw {
namespace {

// The jobs with the least and the most of a figure, of those that measured it.
struct Extremes {
  std::size_t least = 0, most = 0, measured = 0;

  explicit Extremes(const std::vector<std::optional<double>>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!values[i]) continue;
      if (measured == 0 || values[i] < values[least]) least = i;
      if (measured == 0 || values[i] > values[most]) most = i;
      ++measured;
    }
  }
};

std::vector<SweepSetting> differing_setup(const std::vector<ComparedRun>& runs, const Vendor& vendor) {
  std::vector<SweepSetting> setup;
  for (std::size_t i = 0; i < runs[0].setup.size(); ++i) {
    SweepSetting setting{runs[0].setup[i].key, vendor.phrase(runs[0].setup[i].title)};
    for (const ComparedRun& run : runs) setting.values.push_back(run.setup[i].value);
    if (std::ranges::count(setting.values, setting.values[0]) < std::ssize(runs))
      setup.push_back(std::move(setting));
  }
  return setup;
}

std::vector<SweepFigure> measured_figures(const std::vector<ComparedRun>& runs, const Vendor& vendor) {
  std::vector<SweepFigure> figures;
  for (std::size_t i = 0; i < runs[0].figures.size(); ++i) {
    const RunFigure& kind = runs[0].figures[i];
    SweepFigure figure{kind.key, vendor.phrase(kind.title), kind.unit};
    for (const ComparedRun& run : runs) figure.values.push_back(run.figures[i].value);
    const Extremes ends(figure.values);
    figure.is_notable = kind.differs_notably(figure.values[ends.least], figure.values[ends.most]);
    if (ends.measured > 0) figures.push_back(std::move(figure));
  }
  return figures;
}

std::vector<SweepFinding> uneven_findings(const std::vector<ComparedRun>& runs) {
  std::vector<SweepFinding> all;
  for (std::size_t job = 0; job < runs.size(); ++job) {
    for (const Finding& finding : runs[job].findings) {
      const auto known =
          std::ranges::find_if(all, [&](const SweepFinding& one) { return one.first.id == finding.id; });
      if (known == all.end()) {
        all.push_back({finding, {job}});
      } else if (known->jobs.back() != job) {
        known->jobs.push_back(job);
      }
    }
  }
  std::erase_if(all, [&](const SweepFinding& one) { return one.jobs.size() == runs.size(); });
  return all;
}

// One that at least two runs measured.
const SweepFigure* comparable(const SweepComparison& sweep, std::string_view key) {
  const auto found = std::ranges::find(sweep.figures, key, &SweepFigure::key);
  return found == sweep.figures.end() || Extremes(found->values).measured < 2 ? nullptr : &*found;
}

std::string run_label(const SweepComparison& sweep, std::size_t job) {
  return job_label(sweep.runs.jobs[job], sweep.runs.arguments[job]);
}

std::string range_of_times(const SweepComparison& sweep, const SweepFigure& times, std::string_view what) {
  if (!times.is_notable) return fmt::format("The {}s were about equally long.", what);
  const Extremes ends(times.values);
  return fmt::format("The shortest {} took {}, in {}, and the longest {}, in {}.", what,
                     format_value(*times.values[ends.least], times.unit), run_label(sweep, ends.least),
                     format_value(*times.values[ends.most], times.unit), run_label(sweep, ends.most));
}

std::string sweep_headline(const SweepComparison& sweep) {
  const bool all_succeeded =
      std::ranges::all_of(sweep.runs.jobs, [](const Job& job) { return job.state == JobState::kSucceeded; });
  const SweepFigure *step = comparable(sweep, "step_seconds"),
                    *length = comparable(sweep, "duration_seconds");
  std::string text = step ? range_of_times(sweep, *step, "step")
                     : length && all_succeeded
                         ? range_of_times(sweep, *length, "run")
                         : "Not all runs were seen to finish, so their lengths do not show which is fastest.";
  if (const SweepFigure* loss = comparable(sweep, "loss")) {
    const Extremes ends(loss->values);
    if (loss->values[ends.least] != loss->values[ends.most])
      text += fmt::format(" The lowest loss was {:.4g}, in {}.", *loss->values[ends.least],
                          run_label(sweep, ends.least));
  }
  return text;
}

}  // namespace

ComparedRun ComparedRun::of(const Report& report, const Rules& rules) {
  ComparedRun run{report.assessment.job, &report.assessment.vendor(), settings_of_run(report),
                  figures_of_run(report), report.findings};
  run.job.summary = summary_of(report, rules);
  return run;
}

SweepComparison compare_sweep(const std::vector<ComparedRun>& runs) {
  const bool has_one_vendor =
      std::ranges::count(runs, runs[0].vendor, &ComparedRun::vendor) == std::ssize(runs);
  const Vendor& vendor = has_one_vendor ? *runs[0].vendor : vendor::kNvidia;
  std::vector<Job> jobs;
  jobs.reserve(runs.size());
  for (const ComparedRun& run : runs) jobs.push_back(run.job);
  SweepComparison sweep{.runs = as_listed(std::move(jobs)),
                        .setup = differing_setup(runs, vendor),
                        .figures = measured_figures(runs, vendor),
                        .findings = uneven_findings(runs)};
  sweep.headline = sweep_headline(sweep);
  return sweep;
}

}  // namespace fw
