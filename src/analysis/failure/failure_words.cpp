#include "analysis/failure/failure_words.h"

#include <algorithm>

#include "analysis/code/code_assessment.h"
#include "core/job/signal_names.h"

namespace fw {

std::string subject_of(const JobAssessment& job, const ProgramError& error) {
  std::string who = error.number() ? fmt::format("{} {}", error.rank ? "rank" : "task", *error.number()) : "";
  if (error.is_in_loader_worker) who = "a loader worker" + (who.empty() ? "" : " of " + who);
  if (who.empty()) who = "the program";
  return error.node.empty() || (job.node_count() == 1 && !job.job.from_log) ? who : who + " on " + error.node;
}

std::string at_site(const CodeSite& site) {
  if (site.file.empty()) return "";
  return " at " + (site.function.empty() ? fmt::format("{}:{}", site.file, site.line) : describe_site(site));
}

std::string name_signal(int signal) {
  const SignalName* known = find_signal(signal);
  if (!known) return fmt::format("signal {}", signal);
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGABRT
             ? std::string(known->name)
             : fmt::format("{} ({})", known->name, lower(known->words));
}

std::string capitalised(std::string text) { return text.replace(0, 1, upper(text.substr(0, 1))); }

void add_last_seen(const JobAssessment& job, JobFailure& failure) {
  if (failure.site || !job.code) return;
  std::vector<RanksAt> seen = job.code->last_seen;
  const bool is_alone = seen.size() == 1 && !failure.rank;
  std::erase_if(seen, [&](const RanksAt& at) {
    return failure.rank && std::ranges::find(at.ranks, *failure.rank) == at.ranks.end();
  });
  if (seen.empty() || !seen[0].site ||
      std::ranges::any_of(seen, [&](const RanksAt& at) { return at.site != seen[0].site; }))
    return;
  failure.site = seen[0].site;
  failure.evidence.push_back(
      fmt::format("{} last seen{}{}, by a sample of its stack. It may have moved on since.",
                  failure.rank ? fmt::format("Rank {} was", *failure.rank)
                  : is_alone   ? "It was"
                               : "Each rank was",
                  at_site(*failure.site), seen[0].calling.empty() ? "" : " (" + seen[0].calling + ")"));
}

bool add_final_stall(const JobAssessment& job, JobFailure& failure) {
  if (!job.code || !job.code->stall) return false;
  failure.evidence.push_back(fmt::format("By then it had made no progress for {}.",
                                         format_duration(job.code->stall->time.length())));
  return true;
}

void add_way_to_message(const EndEvidence& end, JobFailure& failure) {
  if (!end.were_errors_unseen) return;
  failure.advice.emplace_back(
      "Any message went to its terminal or pipe, which flopwatch does not read. To have it here, use "
      "flopwatch run --capture, or redirect to a file (2> job.err).");
}

}  // namespace fw
