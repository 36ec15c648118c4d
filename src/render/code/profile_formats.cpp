#include "render/code/profile_formats.h"

#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "render/code/hot_lines.h"
#include "render/code/thread_words.h"
#include "render/sheet/json_values.h"

namespace fw {
namespace {

using json::Json;

constexpr const char* kNoFrame = "(no Python frame)";

// A line is one frame whatever it calls, and native code is a frame below it.
class SpeedscopeFrames {
 public:
  Json stack(const StackProfile& profile, std::uint32_t stack) {
    Json indexes = Json::array();
    for (const std::uint32_t index : profile.stacks[stack]) {
      const CodeFrame& frame = profile.frames[index];
      indexes.push_back(index_of({frame.file, frame.function, frame.line}));
      if (!frame.callee.empty()) indexes.push_back(index_of({.function = frame.callee}));
    }
    if (indexes.empty()) indexes.push_back(index_of({.function = kNoFrame}));
    return indexes;
  }
  const Json& all() const { return frames_; }

 private:
  std::size_t index_of(const CodeFrame& frame) {
    const auto [known, is_new] = indexes_.try_emplace(frame, frames_.size());
    if (!is_new) return known->second;
    Json& added = frames_.emplace_back(Json{{"name", frame.function}});
    if (!frame.file.empty()) added["file"] = frame.file;
    if (frame.line > 0) added["line"] = frame.line;
    return known->second;
  }

  std::map<CodeFrame, std::size_t> indexes_;
  Json frames_ = Json::array();
};

Json phases_at_json(const PhasesAt& step) {
  constexpr double kSteps = 1000;
  Json phases = Json::object();
  for (const PhaseInfo& phase : kPhases) {
    const double share = std::round(step.seconds[phase.phase] / step.seconds.total() * kSteps) / kSteps;
    if (share > 0) phases[std::string(phase.key)] = json::number(share);
  }
  return {{"start", json::number(to_seconds(step.time.start))},
          {"end", json::number(to_seconds(step.time.end))},
          {"seconds", json::number(std::round(step.seconds.total() * kSteps) / kSteps)},
          {"phases", phases}};
}

Json slice_json(const CountedStacks::Interval& slice) {
  const auto count_json = [](const CountedStacks::Count& count) {
    return Json::array({count.stack, count.rank == kAllRanks ? Json() : Json(count.rank),
                        thread_role_name(count.role),
                        json::number(static_cast<double>(count.time) / CountedStacks::kUnitsInSecond)});
  };
  return {{"start", json::number(to_seconds(slice.time.start))},
          {"end", json::number(to_seconds(slice.time.end))},
          {"counts", json::array_of(slice.counts, count_json)}};
}

}  // namespace

std::string folded_stacks(const StackProfile& totals) {
  std::map<std::string, double> seconds;
  for (const StackInterval& interval : totals.intervals) {
    for (const StackCount& count : interval.counts) {
      std::string line(thread_role_name(count.role));
      for (const std::uint32_t frame : totals.stacks[count.stack])
        line += ";" + folded_frame(totals.frames[frame]);
      seconds[line] += count.seconds;
    }
  }
  std::string text;
  for (const auto& [line, sum] : seconds) {
    if (const auto millis = std::llround(sum * kSecond); millis > 0)
      text += fmt::format("{} {}\n", line, millis);
  }
  return text;
}

std::string speedscope_json(const StackProfile& totals, const std::string& name) {
  std::map<std::pair<ThreadRole, int>, std::vector<const StackCount*>> by_threads;
  for (const StackInterval& interval : totals.intervals)
    for (const StackCount& count : interval.counts) by_threads[{count.role, count.rank}].push_back(&count);
  SpeedscopeFrames frames;
  Json profiles = Json::array();
  for (const auto& [threads, counts] : by_threads) {
    double total = 0;
    for (const StackCount* count : counts) total += count->seconds;
    const std::string whose =
        threads.second == kAllRanks ? "all ranks" : fmt::format("rank {}", threads.second);
    profiles.push_back(
        {{"type", "sampled"},
         {"name", fmt::format("{} of {}", role_title(threads.first), whose)},
         {"unit", "seconds"},
         {"startValue", 0},
         {"endValue", total},
         {"samples",
          json::array_of(counts, [&](const auto* count) { return frames.stack(totals, count->stack); })},
         {"weights", json::array_of(counts, [](const auto* count) { return count->seconds; })}});
  }
  return json::serialize({{"$schema", "https://www.speedscope.app/file-format-schema.json"},
                          {"name", name},
                          {"exporter", "flopwatch"},
                          {"activeProfileIndex", 0},
                          {"shared", {{"frames", frames.all()}}},
                          {"profiles", profiles}}) +
         "\n";
}

std::string code_view_json(const CodeView& view) {
  const StackTree& tree = view.totals.stacks.tree();
  Json timeline = Json::array();
  std::vector<CodeFrame> lines;
  lines.reserve(tree.lines().size());
  for (StackTree::Id line = 0; line < tree.lines().size(); ++line) lines.push_back(tree.frame(line));
  Json stacks = json::array_of(
      tree.nodes(), [](const StackTree::Node& node) { return Json::array({node.parent, node.line}); });
  stacks[StackTree::kRoot] = nullptr;
  for (const PhasesAt& step : view.code.timeline) {
    if (step.seconds.total() > 0) timeline.push_back(phases_at_json(step));
  }
  return json::document({{"start", json::number(to_seconds(view.range.start))},
                         {"end", json::number(to_seconds(view.range.end))},
                         {"samples", view.code.samples},
                         {"unavailable", view.code.samples > 0 ? Json() : Json(view.code.unavailable)},
                         {"step_seconds", json::number(to_seconds(view.totals.step))},
                         {"ranks", view.totals.ranks},
                         {"roles", json::array_of(view.totals.roles, thread_role_name)},
                         {"timeline", timeline},
                         {"lines", json::sheet_value(hot_lines_sheet(view.code.lines))},
                         {"frames", json::sheet_value(frames_sheet(lines))},
                         {"stacks", stacks},
                         {"slices", json::array_of(view.totals.stacks.intervals(), slice_json)}});
}

}  // namespace fw
