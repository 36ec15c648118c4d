#include "render/jobs/job_table.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "query/jobs/job_labels.h"
#include "render/jobs/job_sheets.h"
#include "render/jobs/job_words.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

// A row's cells, ready to print.
struct JobCells {
  std::string id, name, arguments, tags, user, started, length, state, verdict, cause;
  std::string step, tokens, samples, loss, gpus, utilization, gpu_hours;
  std::string short_name;
  std::string plain_state;  // Without colour.
};

struct JobColumn {
  std::string JobCells::* cell;
  std::string_view title, key;
  bool is_figure = false;
};

using Cells = JobCells;
constexpr JobColumn kJobColumns[] = {
    {&Cells::id, "Id", "id"},
    {&Cells::name, "Name", "name"},
    {&Cells::arguments, "Arguments", "arguments"},
    {&Cells::tags, "Tags", "tags"},
    {&Cells::user, "User", "user"},
    {&Cells::started, "Started", "start"},
    {&Cells::length, "Length", "duration_seconds", true},
    {&Cells::state, "State", "state"},
    {&Cells::verdict, "Verdict", "verdict"},
    {&Cells::cause, "Cause", "cause"},
    {&Cells::step, "Step", "step_seconds", true},
    {&Cells::tokens, "Tokens/s", "tokens_per_second", true},
    {&Cells::samples, "Samples/s", "samples_per_second", true},
    {&Cells::loss, "Loss", "loss", true},
    {&Cells::gpus, "GPUs", "gpus", true},
    {&Cells::utilization, "Util", "gpu_utilization", true},
    {&Cells::gpu_hours, "GPU-hours", "gpu_hours", true},
};

// By their keys, in the order in which they give up their room. For arguments to stay in their rows, only the
// first kind may.
constexpr std::string_view kSpareColumns[] = {
    "tags", "gpus", "verdict", "gpu_utilization", "duration_seconds", "start"};
constexpr std::string_view kLastColumns[] = {"user",  "name",  "samples_per_second",
                                             "state", "cause", "tokens_per_second"};

std::string number_text(std::optional<double> value, std::string (*format)(double)) {
  return value ? format(*value) : "";
}

std::string unless_unknown(const std::string& word) { return word == "unknown" ? "" : printable(word); }

void add_summary(const JobSummary& summary, JobCells& cells) {
  cells.verdict = unless_unknown(summary.verdict);
  cells.cause = unless_unknown(summary.cause);
  cells.step = figure_text("step_seconds", summary.step_seconds, Unit::kSeconds);
  cells.tokens = number_text(summary.tokens_per_second, large_number);
  cells.samples = number_text(summary.samples_per_second, large_number);
  cells.loss = summary.diverged ? "NaN" : figure_text("loss", summary.loss, Unit::kNumber);
  cells.utilization = shown(summary.gpu_utilization, Unit::kRatio);
  if (summary.gpus == 0) return;
  cells.gpus = std::to_string(summary.gpus);
  cells.gpu_hours = number_text(summary.gpu_hours, short_number);
}

JobCells cells_of_job(const Job& job, const CommandArguments& arguments, const Terminal& terminal) {
  const std::string state(job_state_name(job.state)), why = cause_of_end(job);
  const std::string mark = job.simulated ? " (simulated)" : "";
  const Colour colour = !why.empty() ? Colour::kRed : job.has_ended() ? Colour::kPlain : Colour::kYellow;
  const Millis length = job.lifetime().length();
  JobCells cells{.id = printable(id_to_type(job)),
                 .name = clipped(job.name, 28) + mark,
                 .arguments = clipped(arguments_text(arguments), 2 * terminal.width),
                 .tags = clipped(join({job.tags.begin(), job.tags.end()}, ","), 24),
                 .user = clipped(job.user, 16),
                 .started = start_cell(job).text,
                 .length = job.from_log && length == 0 ? "-" : format_duration(length),
                 .short_name = clipped(job.name, 14) + mark,
                 .plain_state = why.empty() ? state : printable(state + " (" + why + ")")};
  cells.state = terminal.paint(colour, cells.plain_state);
  if (job.summary) add_summary(*job.summary, cells);
  return cells;
}

JobCells cells_of_array(const JobArray& array, Job newest, const Terminal& terminal) {
  newest.summary.reset();
  newest.dated = array.time.length() >= 0;
  newest.start = newest.dated ? array.time.start : 0;
  newest.ending.time = newest.dated ? array.time.end : 0;
  JobCells cells = cells_of_job(newest, array.arguments, terminal);
  const bool has_failure =
      array.states.contains(JobState::kFailed) || array.states.contains(JobState::kKilled);
  const Colour colour = has_failure ? Colour::kRed : Colour::kPlain;
  cells.id = printable(array.id);
  cells.plain_state = states_text(array.states);
  cells.state = terminal.paint(colour, cells.plain_state);
  cells.cause = unless_unknown(array.cause);
  cells.gpu_hours = number_text(array.gpu_hours, short_number);
  return cells;
}

std::vector<JobCells> rows_of_table(const FoundJobs& found, const Terminal& terminal) {
  std::vector<JobCells> rows;
  for (const Job& job : found.jobs) {
    const auto array = std::ranges::find_if(
        found.arrays, [key = ArrayKey::of(job)](const ArrayKey& one) { return one == key; });
    rows.push_back(found.is_folded && array != found.arrays.end()
                       ? cells_of_array(*array, job, terminal)
                       : cells_of_job(job, found.arguments[rows.size()], terminal));
  }
  // Where these are the same throughout, they are what was asked for.
  for (const auto cell : {&Cells::user, &Cells::tags}) {
    if (rows.size() < 2 && cell == &Cells::tags) continue;
    if (std::ranges::count(rows, rows[0].*cell, cell) < std::ssize(rows)) continue;
    for (JobCells& row : rows) (row.*cell).clear();
  }
  return rows;
}

// Chooses the columns that fit. If the arguments do not, each row gets a second line for all that did not.
class JobTableLayout {
 public:
  JobTableLayout(const std::vector<JobCells>& rows, std::size_t room, std::string_view sort_key)
      : rows_(rows), room_(room), sort_key_(sort_key) {
    for (const JobColumn& column : kJobColumns) {
      if (width_of(column.cell) > 0) columns_.push_back(column);
    }
    const std::vector<JobColumn> all = columns_;
    for (const std::string_view key : kSpareColumns) drop_for_room(key);
    if (fits()) return;
    columns_ = all;
    left_out_.clear();
    has_second_lines_ = true;
    drop_for_room("arguments");
    for (const std::string_view key : kSpareColumns) drop_for_room(key);
    const auto name = std::ranges::find(columns_, &Cells::name, &JobColumn::cell);
    if (name != columns_.end() && !fits()) name->cell = &Cells::short_name;
    for (const std::string_view key : kLastColumns) drop_for_room(key);
  }

  const std::vector<JobColumn>& columns() const { return columns_; }

  std::string second_line(const JobCells& row) const {
    std::vector<std::string> pieces;
    for (const JobColumn& column : left_out_) {
      const std::string& cell = row.*(column.key == "state" ? &Cells::plain_state : column.cell);
      if (has_second_lines_ && !cell.empty())
        pieces.push_back(!column.is_figure || column.key == "duration_seconds"
                             ? cell
                             : fmt::format("{} {}", column.title, cell));
    }
    return join(pieces, " · ");
  }

  std::string footnote() const {
    if (has_second_lines_ || left_out_.empty()) return "";
    std::vector<std::string> titles;
    titles.reserve(left_out_.size());
    for (const JobColumn& column : left_out_) titles.emplace_back(column.title);
    return fmt::format("No room for: {}. -o csv has every column.", join(titles, ", "));
  }

 private:
  std::size_t width_of(std::string JobCells::* cell) const {
    std::size_t width = 0;
    for (const JobCells& row : rows_) width = std::max(width, display_width(row.*cell));
    return width;
  }

  bool fits() const {
    constexpr std::size_t kGap = 2;
    std::size_t width = 0;
    for (const JobColumn& column : columns_)
      width += std::max(column.title.size(), width_of(column.cell)) + kGap;
    return width <= room_ + kGap;
  }

  void drop_for_room(std::string_view key) {
    const auto column = std::ranges::find(columns_, key, &JobColumn::key);
    if (column == columns_.end() || key == sort_key_ || fits()) return;
    left_out_.push_back(*column);
    columns_.erase(column);
  }

  const std::vector<JobCells>& rows_;
  std::size_t room_;
  std::string_view sort_key_;
  std::vector<JobColumn> columns_, left_out_;
  bool has_second_lines_ = false;
};

std::string aligned_rows(const std::vector<JobCells>& rows, const std::vector<JobColumn>& columns,
                         const Terminal& terminal) {
  std::vector<TextTable::Heading> headings;
  headings.reserve(columns.size());
  for (const JobColumn& column : columns)
    headings.push_back(
        {std::string(column.title), column.is_figure ? TextTable::Align::kRight : TextTable::Align::kLeft});
  TextTable table(std::move(headings));
  for (const JobCells& row : rows) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const JobColumn& column : columns) cells.push_back(row.*column.cell);
    table.add(std::move(cells));
  }
  return table.render(terminal);
}

}  // namespace

std::string states_text(const std::map<JobState, std::int64_t>& states) {
  std::vector<std::string> counts;
  counts.reserve(states.size());
  for (const auto& [state, count] : states)
    counts.push_back(fmt::format("{} {}", count, job_state_name(state)));
  return join(counts, ", ");
}

std::string job_table(const FoundJobs& found, const Terminal& terminal, std::string_view sort_key) {
  if (found.jobs.empty()) return "";
  const std::vector<JobCells> rows = rows_of_table(found, terminal);
  const JobTableLayout layout(rows, terminal.width, sort_key);
  const std::string aligned = aligned_rows(rows, layout.columns(), terminal);
  const auto lines = split(aligned, '\n');
  std::string text = std::string(lines[0]) + "\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    text.append(lines[i + 1]).append("\n");
    if (const std::string more = layout.second_line(rows[i]); !more.empty())
      text += terminal.wrap("    ", more, Colour::kDim);
  }
  if (const std::string note = layout.footnote(); !note.empty())
    text += terminal.wrap("", note, Colour::kDim);
  return text;
}

}  // namespace fw
