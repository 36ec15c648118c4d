#include "formats/slurm/sacct_json.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "formats/slurm/values.h"
#include "formats/text/json.h"

namespace fw {
namespace {

enum Level : std::size_t { kDocument, kJob, kStep };
constexpr std::string_view kListOfNextLevel[] = {"\"jobs\":", "\"steps\":"};

constexpr std::pair<const char*, const char*> kPlainFields[] = {{"job_id", "jobidraw"},
                                                                {"name", "jobname"},
                                                                {"user", "user"},
                                                                {"group", "group"},
                                                                {"account", "account"},
                                                                {"cluster", "cluster"},
                                                                {"partition", "partition"},
                                                                {"qos", "qos"},
                                                                {"nodes", "nodelist"},
                                                                {"sluid", "sluid"},
                                                                {"comment/administrator", "admincomment"},
                                                                {"time/submission", "submit"},
                                                                {"time/eligible", "eligible"},
                                                                {"time/start", "start"},
                                                                {"time/end", "end"},
                                                                {"time/elapsed", "elapsedraw"},
                                                                {"time/limit", "timelimitraw"},
                                                                {"required/CPUs", "reqcpus"},
                                                                {"state/current", "state"}};

// One job or step, with nested keys joined by '/'.
class SacctObject {
 public:
  SacctObject(const Fields& values, std::string prefix) : values_(values), prefix_(std::move(prefix)) {}

  // Later versions wrap numbers, and turn words into lists.
  std::string text(const std::string& key) const {
    const std::string path = prefix_ + key;
    if (label_value(values_, path + "/infinite") == "true") return "UNLIMITED";
    if (label_value(values_, path + "/set") == "false") return "";
    for (const char* tail : {"", "/number", "/0"}) {
      if (values_.contains(path + tail)) return values_.at(path + tail);
    }
    return "";
  }

  double number(const std::string& key) const { return parse_number(text(key)).value_or(0); }
  double seconds(const std::string& key) const {
    return number(key + "/seconds") + number(key + "/microseconds") / 1e6;
  }

  std::vector<SacctObject> items(const std::string& key) const {
    std::vector<SacctObject> found;
    while (true) {
      std::string prefix = fmt::format("{}{}/{}/", prefix_, key, found.size());
      const auto next = values_.lower_bound(prefix);
      if (next == values_.end() || !next->first.starts_with(prefix)) return found;
      found.emplace_back(values_, std::move(prefix));
    }
  }

  // As the parsable form spells it.
  std::string tres(const std::string& key, const char* memory_unit) const {
    std::vector<std::string> entries;
    for (const SacctObject& entry : items(key)) {
      const std::string type = entry.text("type"), name = entry.text("name");
      if (entry.number("count") >= 0)
        entries.push_back(fmt::format("{}{}{}={}{}", type, name.empty() ? "" : "/", name, entry.text("count"),
                                      type == "mem" ? memory_unit : ""));
    }
    return join(entries, ",");
  }

 private:
  const Fields& values_;
  std::string prefix_;
};

void set(SacctRow& row, const char* column, const std::string& value) {
  if (!value.empty()) find_sacct_column(column)->set(row, value);
}

std::string typed_id(const SacctObject& job) {
  if (job.number("het/job_id") > 0)
    return fmt::format("{}+{:.0f}", job.text("het/job_id"), job.number("het/job_offset"));
  if (job.number("array/job_id") == 0) return "";
  const std::string task = job.text("array/task_id");
  return fmt::format("{}_{}", job.text("array/job_id"),
                     task.empty() ? "[" + job.text("array/task") + "]" : task);
}

void read_job(const SacctObject& job, SacctRow& row) {
  constexpr double kUnlimitedAbove = 1e9;
  for (const auto& [key, column] : kPlainFields) set(row, column, job.text(key));
  if (!row.start && !row.is_live()) row.elapsed = 0;
  if (row.time_limit == 0.0 || row.time_limit > kUnlimitedAbove) row.time_limit.reset();
  row.scheduler_id = typed_id(job);
  if (job.number("reservation/id") > 0) row.reservation = job.text("reservation/name");
  row.allocated_tres = job.tres("tres/allocated", "M");
  row.requested_tres = job.tres("tres/requested", "M");
  row.requested_memory = tres_entry(row.requested_tres, "mem").value_or("");
  row.cpu_seconds = job.seconds("time/total");
  set(row, "exitcode",
      fmt::format("{:.0f}:{:.0f}", job.number("exit_code/return_code"),
                  std::max(job.number("exit_code/signal/id"), job.number("exit_code/signal/signal_id"))));
  // Slurm 22.05 gives a failed job the status of its steps.
  if (row.state == "FAILED" && row.exit_code == 0.0 && !(row.signal > 0.0)) row.exit_code.reset();
}

SacctRow usage_of(const SacctObject& step) {
  SacctRow usage;
  usage.cpu_seconds = step.seconds("time/total");
  set(usage, "ntasks", step.text("tasks/count"));
  set(usage, "tresusageintot", step.tres("tres/requested/total", ""));
  set(usage, "tresusageinmax", step.tres("tres/requested/max", ""));
  set(usage, "consumedenergyraw", step.text("statistics/energy/consumed"));
  return usage;
}

// Most of a step is of no use, and of a list of words only the first is.
bool is_read(const JsonPath& path, std::size_t level) {
  constexpr std::size_t kBeyondKnownKeys = 32, kKnownDepth = 6;
  if (level == kDocument || path.size() > kKnownDepth ||
      std::ranges::any_of(path, [](const std::string& key) { return key.size() > kBeyondKnownKeys; }))
    return false;
  if (path[0] == "tres")
    return level == kJob ||
           (path.size() > 2 && path[1] == "requested" && is_one_of(path[2], {"total", "max"}));
  return level == kJob ? !(parse_integer(path.back()) > 0)
                       : is_one_of(path[0], {"time", "statistics", "tasks"});
}

}  // namespace

bool is_sacct_json(std::string_view start) {
  return trim(start).starts_with('{') && contains(start, "\"jobs\"") &&
         (contains(start, "\"allocation_nodes\"") || contains(start, "openapi\\/dbv") ||
          contains(start, "openapi/dbv") || contains(start, "slurmdbd"));
}

Result<void> SacctJson::feed(std::string_view text) {
  for (const char c : text) {
    if (in_string_) {
      records_[level_].text += c;
      in_string_ = escaped_ || c != '"';
      escaped_ = !escaped_ && c == '\\';
    } else if (is_space(c)) {
      continue;
    } else if (auto taken = take_mark(c); !taken) {
      return taken;
    }
    if (records_[level_].text.size() > limit::kSacctRecord.most) return limit::kSacctRecord.refusal();
  }
  return {};
}

// A character outside strings.
Result<void> SacctJson::take_mark(char mark) {
  Record* record = &records_[level_];
  if (record->depth == 0 && mark != '{') return fail("the JSON is followed by other text");
  if (record->is_in_list && record->depth == 2) {
    if (mark == ',') return {};
    if (mark == '{') record = &records_[++level_];
  }
  if (record->depth == 1)
    record->is_in_list = mark == '[' && level_ < kStep && record->text.ends_with(kListOfNextLevel[level_]);
  record->text += mark;
  record->depth += (mark == '{' || mark == '[') - (mark == '}' || mark == ']');
  in_string_ = mark == '"';
  return record->depth == 0 ? end_record() : Result<void>();
}

Result<void> SacctJson::end_record() {
  Fields values;
  auto read = visit_json_values(records_[level_].text, [&](const JsonPath& path, std::string_view value) {
    if (is_read(path, level_)) values.emplace(join(path, "/"), value);
  });
  if (!read) return read;
  records_[level_].text.clear();
  if (level_ == kStep) job_.add_step(usage_of({values, ""}));
  if (level_ == kJob) {
    read_job({values, ""}, job_);
    take_(std::exchange(job_, {}));
  }
  if (level_ != kDocument) --level_;
  return {};
}

Result<void> SacctJson::finish() const {
  return records_[kDocument].depth == 0 ? Result<void>() : fail("the JSON is cut short");
}

}  // namespace fw
