#include "cli/site_settings.h"

#include <algorithm>

#include "core/text.h"
#include "query/site_report.h"

namespace fw {
namespace {

// Reads an entry's keys, and keeps the first thing that is wrong.
class EntryReader {
 public:
  EntryReader(const SettingsEntry& entry, const char* what, const std::vector<std::string>& keys)
      : entry_(entry), what_(what) {
    for (const auto& [key, value] : entry.values) {
      if (std::count(keys.begin(), keys.end(), key) == 0)
        refuse(key, fmt::format("is no key of a {}.{}", what, did_you_mean(key, keys)));
    }
  }

  std::string text(const std::string& key, const std::optional<std::string>& fallback = {}) {
    const auto found = entry_.values.find(key);
    if (found == entry_.values.end()) {
      if (!fallback) refuse(key, fmt::format("is missing from this {}", what_));
      return fallback.value_or("");
    }
    if (trim(found->second.text.value_or("")).empty()) refuse(key, "must be text in quotes");
    return found->second.text.value_or("");
  }

  bool truth(const std::string& key, bool fallback) {
    const auto found = entry_.values.find(key);
    if (found != entry_.values.end() && !found->second.truth) refuse(key, "must be true or false");
    return found == entry_.values.end() ? fallback : found->second.truth.value_or(fallback);
  }

  std::string place(const std::string& key) const {
    const auto found = entry_.values.find(key);
    return fmt::format("{}: line {}", printable(entry_.path),
                       found == entry_.values.end() ? entry_.line : found->second.line);
  }

  void refuse(const std::string& key, const std::string& why) {
    if (!error) error = fail("{}: {} {}", place(key), quoted_excerpt(key), why);
  }

  std::optional<Error> error;

 private:
  const SettingsEntry& entry_;
  const char* what_;
};

}  // namespace

Result<SiteColumn> read_column(const SettingsEntry& entry, const std::vector<SiteColumn>& earlier) {
  EntryReader reader(entry, "column",
                     {"name", "long_name", "metric", "statistic", "overall", "per_gpu", "store", "docs_url"});
  const std::string key = reader.text("metric");
  const bool is_total = find_metric(key) && find_metric(key)->kind == Kind::kCounter;
  SiteColumn column{reader.text("name"),
                    find_metric(key),
                    find_statistic(reader.text("statistic", is_total ? "max" : "mean")),
                    reader.truth("overall", false),
                    reader.truth("per_gpu", true),
                    reader.truth("store", false),
                    reader.text("long_name", ""),
                    reader.text("docs_url", "")};
  if (!column.metric) {
    reader.refuse("metric", fmt::format("is wrong: no metric is called {}.{}", quoted_excerpt(key),
                                        did_you_mean(key, metric_keys())));
  } else if (column.metric->per != Per::kGpu || !has_statistics(*column.metric)) {
    reader.refuse("metric", fmt::format("is wrong: {} is not a figure of a GPU", key));
  }
  if (!column.statistic) reader.refuse("statistic", "must be min, mean, max or stddev");
  if (is_total && column.statistic != find_statistic("max"))
    reader.refuse("statistic", fmt::format("must be max: {} is a running total", key));
  if (!column.docs_url.empty() && !column.docs_url.starts_with("https://") &&
      !column.docs_url.starts_with("http://"))
    reader.refuse("docs_url", "must start with https:// or http://");
  if (std::any_of(earlier.begin(), earlier.end(),
                  [&](const SiteColumn& other) { return other.name == column.name; }))
    reader.refuse("name", "is that of an earlier column");
  return reader.error ? *reader.error : Result(std::move(column));
}

Result<SiteNote> read_note(const SettingsEntry& entry) {
  EntryReader reader(entry, "note", {"condition", "text", "style"});
  SiteNote note{reader.text("condition", "true"), reader.text("text"), reader.text("style", "normal"),
                reader.place("condition")};
  if (const auto checked = check_note_condition(note.condition); !checked)
    reader.refuse("condition", "is wrong: " + checked.error().message);
  if (const auto checked = check_note_text(note.text); !checked)
    reader.refuse("text", "is wrong: " + checked.error().message);
  if (!is_one_of(note.style, {"normal", "bold", "bold-red"}))
    reader.refuse("style", "must be normal, bold or bold-red");
  return reader.error ? *reader.error : Result(std::move(note));
}

Result<UserPattern> read_pattern(const SettingsEntry& entry) {
  EntryReader reader(entry, "pattern", {"regex"});
  auto pattern = UserPattern::compile(reader.text("regex"));
  if (!pattern) reader.refuse("regex", "is wrong: " + pattern.error().message);
  return reader.error ? *reader.error : std::move(pattern);
}

}  // namespace fw
