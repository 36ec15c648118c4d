#include "analysis/findings/findings.h"

#include "analysis/findings/finding_rules.h"
#include "core/base/text.h"

namespace fw {

std::string list_in_words(std::vector<std::string> names) {
  constexpr std::size_t kNamedInFull = 8;
  if (names.size() > kNamedInFull) {
    names[kNamedInFull] = fmt::format("{} more", names.size() - kNamedInFull);
    names.resize(kNamedInFull + 1);
  }
  if (names.size() < 2) return join(names, "");
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("{} and {}", join(names, ", "), last);
}

std::string name_gpus(const JobAssessment& job, const std::vector<Labels>& gpus) {
  const auto is_elsewhere = [&](const Labels& gpu) {
    return label_value(gpu, label::kNode) != label_value(gpus[0], label::kNode);
  };
  const bool one_node = job.gpus.empty() ? std::ranges::none_of(gpus, is_elsewhere)
                                         : label_value(job.gpus.front().labels, label::kNode) ==
                                               label_value(job.gpus.back().labels, label::kNode);
  std::vector<std::string> names;
  names.reserve(gpus.size());
  for (const Labels& gpu : gpus)
    names.push_back((one_node ? "" : label_value(gpu, label::kNode) + ":") + gpu_display_name(gpu));
  return fmt::format("{}{} {}", job.vendor().noun, gpus.size() == 1 ? "" : "s",
                     list_in_words(std::move(names)));
}

std::vector<Finding> find_findings(const JobAssessment& job, const Sizing& sizing, const Thresholds& limits) {
  std::vector<Finding> findings = findings_from_events(job);
  for (Finding& ending : find_endings(job)) findings.push_back(std::move(ending));
  const Evidence facts{job, sizing, limits};
  const auto apply = [&](std::initializer_list<FindingRules> lists) {
    for (const FindingRules& rules : lists) {
      for (const auto rule : rules) {
        if (auto finding = rule(facts)) findings.push_back(std::move(*finding));
      }
    }
  };
  // What the program prints is seen even where its work is not.
  apply({hang_rules(), training_rules(), inference_rules(), collective_rules()});
  for (Finding& straggler : find_stragglers(facts)) findings.push_back(std::move(straggler));
  if (!job.unseen_work) apply({hardware_rules(), gpu_use_rules(), host_use_rules()});
  // Messages hold names, so each rule words its own. Advice holds none.
  for (Finding& finding : findings) finding.advice = job.vendor().phrase(finding.advice);
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace fw
