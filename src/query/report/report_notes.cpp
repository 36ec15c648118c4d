#include "query/report/report_notes.h"

#include <algorithm>

#include "analysis/code/code_assessment.h"
#include "core/base/text.h"
#include "core/hardware/unified_memory.h"
#include "core/job/document.h"
#include "core/job/note.h"
#include "core/job/program_error.h"
#include "core/limits/limit.h"
#include "core/readings/untrue_readings.h"

namespace fw {
namespace {

constexpr std::pair<std::string_view, std::string_view> kLossNouns[] = {
    {loss::kDamagedLine, "damaged line"},          {loss::kUnfinishedLine, "unfinished last line"},
    {loss::kBlankMarker, "blank reading"},         {loss::kImpossibleValue, "impossible value"},
    {loss::kFailedRead, "failed reading"},         {loss::kSourceLate, "late reading"},
    {loss::kUnwrittenTick, "unsaved sample"},      {loss::kSkippedOutput, "unread log section"},
    {loss::kDamagedFrame, "damaged stored frame"}, {loss::kUnreadableBlock, "unreadable stored block"},
    {loss::kUnreadableFile, "unreadable file"},    {loss::kUnsentSample, "unsent sample"},
    {loss::kDeadCounter, "dead-counter reading"},  {loss::kFrozenSample, "frozen sample"},
    {loss::kFalseEnergy, "false energy reading"},  {"unread_line", "unread line"}};

struct MetricCoverage {
  std::string_view title;
  double share = 0;  // Of the time for which the job held its GPUs.
};

// A GPU that the job takes up late lacks all its readings alike, so only those that fall further short are
// named.
void note_partial_readings(const std::vector<MetricCoverage>& measured, std::vector<std::string>& notes) {
  constexpr double kNearlyWhole = 0.9;
  if (measured.empty()) return;
  const double best = std::ranges::max(measured, {}, &MetricCoverage::share).share;
  if (best < kNearlyWhole) notes.push_back(fmt::format("GPU readings cover {} of the time.", percent(best)));
  std::vector<std::string> partial;
  for (const auto& [title, share] : measured) {
    if (share < kNearlyWhole * std::min(best, 1.0))
      partial.push_back(fmt::format("{} ({})", title, percent(share)));
  }
  if (!partial.empty())
    notes.push_back(fmt::format("Measured for only part of the time: {}.", join(partial, ", ")));
}

void note_gpu_gaps(const JobAssessment& job, std::vector<std::string>& notes) {
  constexpr Key kVerdictInputs[] = {"gpu_utilization", "gpu_sm_active",       "gpu_tensor_active",
                                    "gpu_dram_active", "gpu_memory_busy",     "gpu_power",
                                    "gpu_power_limit", "gpu_throttle_reasons"};
  double held = 1;
  for (const GpuAssessment& gpu : job.gpus) held += static_cast<double>(gpu.held);
  std::vector<std::string> missing;
  std::vector<MetricCoverage> measured;
  for (const Key key : kVerdictInputs) {
    std::optional<double> share;
    for (const GpuAssessment& gpu : job.gpus) {
      if (const auto covered = gpu.metrics.get(key, &Statistics::coverage))
        share = share.value_or(0) + *covered * static_cast<double>(job.lived.length()) / held;
    }
    if (share) {
      measured.push_back({key.metric().title, *share});
    } else {
      missing.emplace_back(key.metric().title);
    }
  }
  if (!missing.empty()) notes.push_back(fmt::format("Not measured: {}.", join(missing, ", ")));
  if (job.lived.length() > 2 * job.job.schedule.interval_at(0)) note_partial_readings(measured, notes);
  if (std::any_of(job.gpus.begin(), job.gpus.end(),
                  [](const GpuAssessment& gpu) { return gpu.inventory.power_counted_on.has_value(); }))
    notes.emplace_back("The chips of one card share a power reading, which is shown for one of them alone.");
  if (std::any_of(job.gpus.begin(), job.gpus.end(),
                  [](const GpuAssessment& gpu) { return !gpu.inventory.other_die.empty(); }))
    notes.emplace_back(
        "Only the whole card's power is measured, so each of its two dies shows half of its power, limit and "
        "energy.");
}

void note_guessed_gpus(const JobAssessment& job, std::vector<std::string>& notes) {
  const auto guess = std::ranges::find_if(job.gpus, &GpuInventory::is_guessed, &GpuAssessment::inventory);
  if (guess == job.gpus.end()) return;
  const std::string doubt = printable(guess->inventory.doubt);
  notes.push_back(
      fmt::format("Which GPUs the job had is a guess, so their readings may be another job's{}{}.",
                  doubt.empty() ? "" : ": ", doubt));
}

void note_parts_of_gpus(const JobAssessment& job, std::vector<std::string>& notes) {
  const auto any_gpu = [&](const auto& holds) {
    return std::any_of(job.gpus.begin(), job.gpus.end(), holds);
  };
  if (any_gpu([](const GpuAssessment& gpu) { return gpu.share.value_or(1) < 1; }))
    notes.emplace_back(
        "The job had a share of a GPU. Its GPU-hours, cost and energy are that share of the card's.");
  if (any_gpu([](const GpuAssessment& gpu) { return !gpu.share; }))
    notes.emplace_back(
        "The job had a share of a GPU, and the recording does not say how large. This report leaves it out "
        "of "
        "GPU-hours, cost and energy.");
  if (any_gpu([](const GpuAssessment& gpu) { return !gpu.inventory.share.empty() && gpu.share != 1.0; }))
    notes.emplace_back("The readings of a shared GPU are the whole card's, with other jobs' work in them.");
}

void note_unified_memory(const JobAssessment& job, std::vector<std::string>& notes) {
  if (std::ranges::any_of(job.gpus, has_unified_memory, &GpuAssessment::inventory))
    notes.emplace_back(
        "The GPU shares the machine's RAM, so GPU memory and RAM are two uses of one memory, and their sizes "
        "do not add up.");
}

void note_absent_gpus(const JobAssessment& job, std::vector<std::string>& notes) {
  std::int64_t present = 0;
  std::string vendor;
  for (const NodeReport& node : job.nodes) {
    present += static_cast<std::int64_t>(node.driver.gpus.value_or(0));
    if (vendor.empty()) vendor = node.driver.vendor;
  }
  if (present == 0) return;
  notes.push_back(
      fmt::format("The machine has {}, but the job was given none and ran on none. flopwatch run --gpus all "
                  "records them anyway.",
                  counted(present, vendor_named(vendor).noun)));
}

void note_unseen_steps(const JobAssessment& job, const std::vector<Document>& documents,
                       std::vector<std::string>& notes) {
  const bool may_train = !job.gpus.empty() || (job.code && job.code->samples > 0);
  if (!may_train || job.workload.training || job.workload.inference ||
      std::ranges::none_of(documents, is_a<UnseenOutput>))
    return;
  notes.emplace_back(
      "No steps were read from its terminal or pipe. For step times, use run --capture or --log.");
}

}  // namespace

std::vector<std::string> describe_losses(const Losses& losses) {
  std::vector<std::string> notes, dropped;
  for (const auto& entry : losses) {
    if (const Limit* limit = limit_of_loss(entry.first)) {
      notes.push_back(limit->describe_excess(entry.second));
      continue;
    }
    const auto* known = std::find_if(std::begin(kLossNouns), std::end(kLossNouns),
                                     [&](const auto& noun) { return noun.first == entry.first; });
    dropped.push_back(counted(entry.second, known == std::end(kLossNouns) ? entry.first : known->second));
  }
  if (!dropped.empty()) notes.push_back(fmt::format("Dropped: {}.", join(dropped, ", ")));
  return notes;
}

std::vector<std::string> gather_notes(const JobAssessment& job, const std::vector<Document>& documents) {
  std::vector<std::string> notes;
  if (job.job.state == JobState::kUnfinished)
    notes.emplace_back(
        "The recording has no end: flopwatch was killed, the machine stopped, or the store could not be "
        "written. How the job ended is "
        "unknown.");
  if (job.was_attached)
    notes.emplace_back(
        "flopwatch attached to a job that was already running. Totals count from then, and its exit status "
        "is unknown.");
  if (!job.job.dated && !job.is_snapshot())
    notes.emplace_back("The log has no dates, so times count from its start. --log-start gives it a date.");
  (job.gpus.empty() ? note_absent_gpus : note_gpu_gaps)(job, notes);
  note_guessed_gpus(job, notes);
  note_parts_of_gpus(job, notes);
  note_unified_memory(job, notes);
  note_unseen_steps(job, documents, notes);
  // Those so far are all in our own words. The rest name files, and quote them.
  for (std::string& text : notes) text = job.vendor().phrase(text);
  for (std::string& text : describe_losses(job.job.losses)) notes.push_back(std::move(text));
  for (const auto& [text] : read_all<Note>(documents)) {
    if (std::count(notes.begin(), notes.end(), text) == 0) notes.push_back(text);
  }
  return notes;
}

}  // namespace fw
