#include "query/jobs/job_order.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>

#include "core/base/case_fold.h"
#include "core/base/text.h"
#include "core/job/command_arguments.h"

namespace fw {
namespace {

using SortValue = std::variant<double, std::string, std::monostate>;
using SortKey = std::function<SortValue(const Job&)>;

constexpr std::monostate kNoValue;

SortValue sorted_as(std::optional<double> value) { return value ? SortValue(*value) : kNoValue; }
SortValue sorted_as(std::string_view text) { return text.empty() ? kNoValue : SortValue(case_folded(text)); }

template <auto kField>
SortValue of_summary(const Job& job) {
  return job.summary ? sorted_as(*job.summary.*kField) : kNoValue;
}

// clang-format off
constexpr std::pair<std::string_view, SortValue (*)(const Job&)> kSortKeys[] = {
    {"step_seconds", of_summary<&JobSummary::step_seconds>},
    {"tokens_per_second", of_summary<&JobSummary::tokens_per_second>},
    {"samples_per_second", of_summary<&JobSummary::samples_per_second>},
    {"loss", of_summary<&JobSummary::loss>},
    {"gpus", of_summary<&JobSummary::gpus>},
    {"gpu_hours", of_summary<&JobSummary::gpu_hours>},
    {"gpu_utilization", of_summary<&JobSummary::gpu_utilization>},
    {"verdict", of_summary<&JobSummary::verdict>},
    {"cause", of_summary<&JobSummary::cause>},
    {"created", [](const Job& job) { return sorted_as(job.created); }},
    {"start", [](const Job& job) { return job.dated ? sorted_as(job.start) : kNoValue; }},
    {"end", [](const Job& job) { return job.dated && job.has_ended() ? sorted_as(job.ending.time) : kNoValue; }},
    {"duration_seconds", [](const Job& job) { return sorted_as(job.lifetime().length()); }},
    {"duration", [](const Job& job) { return sorted_as(job.lifetime().length()); }},
    {"exit_code", [](const Job& job) { return sorted_as(job.ending.exit_code); }},
    {"signal", [](const Job& job) { return sorted_as(job.ending.signal); }},
    {"id", [](const Job& job) { return sorted_as(job.id); }},
    {"slurm_id", [](const Job& job) { return job.scheduler == "slurm" && !job.scheduler_ids.empty() ? sorted_as(job.scheduler_ids.back()) : kNoValue; }},
    {"name", [](const Job& job) { return sorted_as(job.name); }},
    {"user", [](const Job& job) { return sorted_as(job.user); }},
    {"account", [](const Job& job) { return sorted_as(job.account); }},
    {"state", [](const Job& job) { return sorted_as(job_state_name(job.state)); }},
};
// clang-format on

SortKey by_column(std::string name) {
  return [name = std::move(name)](const Job& job) {
    return job.summary && job.summary->columns.contains(name) ? sorted_as(job.summary->columns.at(name))
                                                              : kNoValue;
  };
}

SortKey by_argument(std::string name) {
  return [name = std::move(name)](const Job& job) -> SortValue {
    if (!contains(job.command, name) && !name.starts_with("arg")) return kNoValue;
    for (const CommandArgument& one : arguments_in(job.command)) {
      if (one.name != name) continue;
      const auto number = parse_number(one.value);
      return number ? sorted_as(number) : sorted_as(one.value);
    }
    return kNoValue;
  };
}

Result<SortKey> sort_key(const std::string& name, const std::vector<const Job*>& jobs) {
  std::vector<std::string> known;
  for (const auto& [key, value] : kSortKeys) {
    if (key == name) return SortKey(value);
    known.emplace_back(key);
  }
  const std::string inner = name.substr(name.find('.') + 1);
  if (name.starts_with("columns.")) return by_column(inner);
  if (name.starts_with("arguments.")) return by_argument(inner);
  for (const SortKey& key : {by_column(name), by_argument(name)}) {
    if (std::ranges::any_of(jobs, [&](const Job* job) { return key(*job) != SortValue(kNoValue); }))
      return key;
  }
  return misuse("jobs cannot be sorted by {}.{} The keys are {}, arguments.NAME and columns.NAME.",
                quoted_excerpt(name), did_you_mean(name, known), join(known, ", "));
}

// Of the same kind.
bool is_smaller(const SortValue& a, const SortValue& b) {
  const auto* text = std::get_if<std::string>(&a);
  return text ? natural_less(*text, std::get<std::string>(b)) : a < b;
}

}  // namespace

Result<void> sort_jobs(std::vector<const Job*>& jobs, const JobOrder& order) {
  const auto key = sort_key(order.key, jobs);
  if (!key) return key.error();
  std::vector<std::pair<SortValue, const Job*>> sorted;
  sorted.reserve(jobs.size());
  for (const Job* job : jobs) sorted.emplace_back((*key)(*job), job);
  std::ranges::stable_sort(sorted, [&](const auto& a, const auto& b) {
    if (a.first.index() != b.first.index()) return a.first.index() < b.first.index();
    return order.is_ascending ? is_smaller(a.first, b.first) : is_smaller(b.first, a.first);
  });
  std::ranges::transform(sorted, jobs.begin(), [](const auto& entry) { return entry.second; });
  return {};
}

}  // namespace fw
