#include "render/jobs/job_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/job/slurm_array.h"
#include "query/jobs/job_labels.h"
#include "render/jobs/job_sheets.h"
#include "render/jobs/job_table.h"

namespace fw {
namespace {

Sheet summaries_sheet(const std::vector<Job>& jobs) {
  using S = const std::optional<JobSummary>&;
  std::vector<std::optional<JobSummary>> summaries;
  summaries.reserve(jobs.size());
  for (const Job& job : jobs) summaries.push_back(job.summary);
  const auto part = [](auto field) {
    return [field, none = JobSummary()](S summary) { return (summary ? *summary : none).*field; };
  };
  const auto verdict = [](S summary) {
    if (!summary) return nested({});
    return nested(record_of("", {{"state", Verbatim(summary->verdict)},
                                 {"headline", Verbatim(summary->headline)},
                                 {"cause", summary->cause}}));
  };
  return sheet_of<std::optional<JobSummary>>(
      "", summaries,
      {{{"verdict"}, verdict},
       {csv_only("verdict"), part(&JobSummary::verdict)},
       {{"cause"}, part(&JobSummary::cause)},
       {{"step_seconds"}, part(&JobSummary::step_seconds)},
       {{"tokens_per_second"}, part(&JobSummary::tokens_per_second)},
       {{"samples_per_second"}, part(&JobSummary::samples_per_second)},
       {{"loss"}, part(&JobSummary::loss)},
       {{"diverged"}, [](S summary) { return boolean(summary && summary->diverged); }},
       {{"gpus"}, [](S summary) { return summary ? figure(summary->gpus) : figure({}); }},
       {{"gpu_hours"}, part(&JobSummary::gpu_hours)},
       {{"gpu_utilization"}, part(&JobSummary::gpu_utilization)},
       {{"nodes"}, part(&JobSummary::nodes)},
       {{"columns"}, part(&JobSummary::columns)}});
}

Labels arguments_by_name(const CommandArguments& arguments) {
  Labels named;
  for (const CommandArgument& one : arguments) named[one.name] = one.value;
  return named;
}

// CSV has a column for each name. A header is not quoted, so it holds only plain characters.
void add_argument_columns(const std::vector<CommandArguments>& arguments, Sheet& sheet) {
  using A = const CommandArguments&;
  std::vector<SheetColumn<CommandArguments>> columns = {{{"arguments"}, arguments_by_name},
                                                        {{"arguments_text"}, arguments_text}};
  std::set<std::string> names;
  for (const CommandArguments& of_job : arguments) {
    for (const CommandArgument& one : of_job) names.insert(one.name);
  }
  for (const std::string& name : names) {
    const auto value = [name](A of_job) -> Cell {
      const auto found = std::ranges::find(of_job, name, &CommandArgument::name);
      if (found == of_job.end()) return "";
      // As text, a negative number would be taken for a formula.
      const auto number = found->value.starts_with('-') ? parse_number(found->value) : std::nullopt;
      return number ? figure(number) : found->value;
    };
    columns.push_back({csv_only(sheet.csv_keys.emplace_back("arguments." + percent_encoded(name))), value});
  }
  sheet.append_columns(sheet_of("", arguments, columns));
}

Sheet arrays_sheet(const std::vector<JobArray>& arrays) {
  using A = const JobArray&;
  const auto tasks = [](A array) {
    return nested(sheet_of<ArrayTask>("", array.tasks,
                                      {{{"id"}, &ArrayTask::id}, {{"slurm_id"}, &ArrayTask::slurm_id}}));
  };
  const auto states = [](A array) {
    std::vector<std::pair<std::string, Cell>> counts;
    counts.reserve(array.states.size());
    for (const auto& [state, count] : array.states) counts.emplace_back(job_state_name(state), figure(count));
    return nested(record_of("", counts));
  };
  const auto is_dated = [](A array) { return array.time.length() >= 0; };
  return sheet_of<JobArray>(
      "arrays", arrays,
      {{{"id"}, &JobArray::id},
       {{"cluster"}, &JobArray::cluster},
       {{"user"}, &JobArray::user},
       {{"tasks"}, tasks},
       {{"states"}, states},
       {{"start"}, [&](A array) { return is_dated(array) ? Instant{array.time.start} : Instant{}; }},
       {{"duration_seconds"},
        [&](A array) { return is_dated(array) ? figure(to_seconds(array.time.length())) : figure({}); }},
       {{"gpu_hours"}, &JobArray::gpu_hours},
       {{"cause"}, &JobArray::cause},
       {{"arguments_text"}, [](A array) { return arguments_text(array.arguments); }}});
}

std::vector<Sheet> list_sheets(const FoundJobs& found) {
  return {listed_jobs_sheet(found), record_of("", {{"next", found.next}}), arrays_sheet(found.arrays)};
}

}  // namespace

Sheet listed_jobs_sheet(const FoundJobs& found) {
  Sheet sheet = jobs_sheet(found.jobs);
  sheet.append_columns(summaries_sheet(found.jobs));
  for (const std::string_view key : words(
           "id name user state exit_code signal start end duration_seconds verdict gpus gpu_hours "
           "gpu_utilization simulated cause step_seconds tokens_per_second samples_per_second loss diverged "
           "tags account nodes slurm_id array arguments_text"))
    sheet.csv_keys.emplace_back(key);
  add_argument_columns(found.arguments, sheet);
  return sheet;
}

Answer job_list_answer(const FoundJobs& found, const Terminal& terminal, std::string_view sort_key) {
  std::string text = job_table(found, terminal, sort_key);
  Answer answer{list_sheets(found)};
  if (found.is_folded && !found.arrays.empty())
    text += terminal.wrap(
        "", fmt::format("{0} is a Slurm array. For its tasks: flopwatch list {0}", found.arrays[0].id),
        Colour::kDim);
  if (!found.next.empty()) {
    const std::string more = fmt::format("are more: add --after {}, or raise --limit", printable(found.next));
    text += terminal.wrap("", "There " + more + ".", Colour::kDim);
    answer.csv_notes = {"there " + more};
  }
  answer.text = std::move(text);
  return answer;
}

std::string found_jobs_json(const CountedJobs& found) {
  std::vector<Sheet> sheets = list_sheets(found);
  const FoundTotals& totals = found.totals;
  sheets.push_back(record_of("totals", {{"jobs", figure(totals.jobs)},
                                        {"rows", figure(totals.rows)},
                                        {"gpu_hours", figure(totals.gpu_hours)}}));
  sheets.push_back(record_of("", {{"folded", boolean(found.is_folded)}, {"notes", found.problems}}));
  return sheets_json(sheets);
}

std::string array_text(const FoundJobs& tasks, const Terminal& terminal) {
  const Job& first = tasks.jobs[0];
  std::map<JobState, std::int64_t> states;
  for (const Job& task : tasks.jobs) ++states[task.state];
  const std::string id = slurm_array_of(first);
  return terminal.wrap("",
                       fmt::format("Array {} has {}: {}.", id, counted(std::ssize(tasks.jobs), "task"),
                                   states_text(states)),
                       Colour::kBold) +
         "\n" + job_table(tasks, terminal) + "\n" +
         terminal.wrap(
             "",
             fmt::format("More: flopwatch report {} · flopwatch report {} --all · flopwatch compare {}",
                         id_to_type(first), id, id),
             Colour::kDim);
}

Answer import_answer(const Job& stored, const Job& source, bool is_bundle) {
  std::vector<std::pair<std::string, Cell>> losses;
  losses.reserve(stored.losses.size());
  for (const auto& [reason, count] : stored.losses) losses.emplace_back(reason, figure(count));
  std::int64_t dropped = 0;
  for (const auto& [reason, count] : source.losses) dropped += is_bundle ? 0 : count;
  const Millis length = source.lifetime().length();
  return {.sheets = {job_record(stored), record_of("losses", losses)},
          .text = fmt::format(
              "Imported {} as {} ({}){}.\n{}\nMore: flopwatch report {}\n",
              length == 0 ? "a snapshot" : format_duration(length), printable(stored.name), stored.id,
              dropped > 0 ? fmt::format(", without {} that could not be read", counted(dropped, "item")) : "",
              printable(stored.summary->headline), stored.id),
          .csv = sheet_csv(listed_jobs_sheet(as_listed({stored})))};
}

}  // namespace fw
