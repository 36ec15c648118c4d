#include "formats/slurm/jobstats_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/base/text.h"
#include "core/job/jobstats.h"
#include "formats/slurm/python_settings.h"

namespace fw {
namespace {

constexpr std::string_view kNumbers[] = {"SAMPLING_PERIOD",       "GPU_UTIL_RED",     "GPU_UTIL_BLACK",
                                         "CPU_UTIL_RED",          "CPU_UTIL_BLACK",   "TIME_EFFICIENCY_RED",
                                         "TIME_EFFICIENCY_BLACK", "MIN_MEMORY_USAGE", "MIN_RUNTIME_SECONDS",
                                         "MAX_JOBNAME_LEN"};

std::string toml_string(std::string_view text) {
  return '"' + replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

class Converter {
 public:
  explicit Converter(const std::vector<PythonStatement>& statements) {
    for (const PythonStatement& statement : statements) {
      lines_.try_emplace(statement.name, statement.line);
      if (!statement.values) unread_.insert(statement.name);
      if (!statement.values) continue;
      for (const auto& [key, value] : *statement.values) values_[statement.name][key] = value;
    }
  }

  std::string convert() {
    out_ = "[jobstats]\n";
    for (const std::string_view name : kNumbers) {
      if (const auto number = parse_number(label_value(take(std::string(name)), "")))
        out_ += fmt::format("{} = {}\n", lower(name), *number);
    }
    if (const std::string server = label_value(take("PROM_SERVER"), ""); !server.empty())
      out_ += "prometheus = " + toml_string(server) + "\n";
    if (label_value(take("GPU_EXPORTER_JOBID"), "") != "True") out_ += "gpu_exporter_jobid = false\n";
    add_database();
    if (unread_.contains("NOTES")) out_ += "notes = true\n";
    const Fields clusters = take("CLUSTER_TRANS");
    if (!clusters.empty()) out_ += "\n[jobstats.clusters]\n";
    for (const auto& [typed, real] : clusters)
      out_ += fmt::format("{} = {}\n", toml_string(typed), toml_string(real));
    add_columns();
    list_the_rest();
    return out_;
  }

 private:
  // A name that anything but literals touches has a value that we cannot know.
  Fields take(const std::string& name) {
    if (unread_.contains(name)) return {};
    lines_.erase(name);
    return values_[name];
  }

  void add_database() {
    const Fields database = take("EXTERNAL_DB_CONFIG");
    const auto field = [&](const char* key) { return percent_encoded(label_value(database, key), "-_./"); };
    const bool is_used = field("enabled") == "True";
    if (is_used) {
      const std::string file = field("config_file");
      out_ += fmt::format("database = \"mysql://{}{}{}:{}/{}{}\"\n", field("user"),
                          field("user").empty() ? "" : "@", field("host"),
                          field("port").empty() ? "3306" : field("port"), field("database"),
                          file.empty() ? "" : "?defaults=" + file);
      if (!field("password").empty())
        left_.emplace_back("the database's password: put it in a file that ?defaults=FILE names");
    }
    out_ += fmt::format("# To store summaries, once Jobstats no longer does:\n# write = [{}]\n",
                        !is_used                                     ? R"("admin_comment")"
                        : field("mirror_to_admin_comment") == "True" ? R"("database", "admin_comment")"
                                                                     : R"("database")");
  }

  void add_columns() {
    const std::string docs = label_value(take("GPU_METRICS_DOCS_URL"), "");
    const Fields columns = take("GPU_METRICS");
    for (const auto& entry : columns) {
      if (!entry.first.ends_with("/metric")) continue;
      const std::string name = entry.first.substr(0, entry.first.find('/')),
                        title = replace_all(name, "\x1f", "/");
      const auto field = [&](const char* key) { return label_value(columns, name + "/" + key); };
      const auto* metric = std::ranges::find_if(kJobstatsMetrics, [&](const JobstatsMetric& known) {
        return !entry.second.empty() && (known.name == entry.second || known.alias == entry.second);
      });
      const std::string operation =
          replace_all(replace_all(field("operation"), "_over_time", ""), "avg", "mean");
      if (metric == std::end(kJobstatsMetrics) || !is_one_of(operation, {"mean", "min", "max", "stddev"})) {
        left_.push_back(fmt::format("the GPU metric {}: there is no such metric or operation here",
                                    quoted_excerpt(title)));
        continue;
      }
      out_ += fmt::format(
          "\n[[report.columns]]\nname = {}\nmetric = \"{}\"\nstatistic = \"{}\"\noverall = {}\nper_gpu = "
          "{}\nstore = {}\n",
          toml_string(title), metric->key.name(), operation, field("show_overall") == "True",
          field("show_per_gpu") != "False", field("write_to_db") == "True");
      if (!field("long_name").empty()) out_ += "long_name = " + toml_string(field("long_name")) + "\n";
      if (docs.starts_with("http")) out_ += "docs_url = " + toml_string(docs) + "\n";
    }
  }

  void list_the_rest() {
    std::multimap<std::int64_t, std::string> by_line;
    for (const auto& [name, line] : lines_) {
      if (!is_one_of(name, {"condition", "note", "style"})) by_line.emplace(line, name);
    }
    for (const auto& [line, name] : by_line)
      left_.push_back(fmt::format(
          "line {}, {}: {}", line, printable(name),
          name == "NOTES"
              ? "it is Python. notes = true gives the usual ones; write the site's own as [[report.notes]]"
          : unread_.contains(name) ? "it is no plain value"
                                   : "there is no such setting here"));
    if (!left_.empty()) out_ += "\n# Not converted:\n";
    for (const std::string& text : left_) out_ += "#   " + text + "\n";
  }

  std::map<std::string, Fields> values_;
  std::map<std::string, std::int64_t> lines_;  // Of the names that are still to be dealt with.
  std::set<std::string> unread_;
  std::vector<std::string> left_;
  std::string out_;
};

}  // namespace

Result<std::string> convert_jobstats_config(std::string_view python) {
  const std::vector<PythonStatement> statements = read_python_settings(python);
  const auto is_known = [](const PythonStatement& statement) {
    return std::ranges::count(kNumbers, statement.name) > 0 ||
           is_one_of(statement.name,
                     {"PROM_SERVER", "NOTES", "GPU_METRICS", "EXTERNAL_DB_CONFIG", "CLUSTER_TRANS"});
  };
  if (std::ranges::none_of(statements, is_known))
    return fail("it has none of Jobstats' settings, such as PROM_SERVER");
  return Converter(statements).convert();
}

}  // namespace fw
