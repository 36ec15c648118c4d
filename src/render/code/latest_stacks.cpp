#include "render/code/latest_stacks.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "analysis/code/rank_words.h"
#include "core/base/text.h"
#include "core/code/stack_meaning.h"
#include "render/code/thread_words.h"

namespace fw {
namespace {

struct StateWords {
  std::string_view key, text;
};

const StateWords& words_for(ThreadState state) {
  static constexpr std::array<StateWords, 5> kWords = {{{"", ""},
                                                        {"interpreting", "running"},
                                                        {"native", "running native code"},
                                                        {"sleeping", "waiting"},
                                                        {"disk_wait", "waiting for a disk"}}};
  return kWords[static_cast<std::size_t>(state)];
}

// As in a traceback, the innermost frame is the last.
std::string stack_text(const LatestStack& stack, const Terminal& terminal, Millis now) {
  std::vector<std::string> facts = {terminal.paint(Colour::kBold, describe_ranks(stack.ranks))};
  if (stack.role != ThreadRole::kMain) facts.push_back(lower(role_title(stack.role)));
  if (stack.state != ThreadState::kUnknown) facts.emplace_back(words_for(stack.state).text);
  facts.push_back(format_duration(std::max(kSecond, (now - stack.time) / kSecond * kSecond)) + " ago");
  std::string text = "\n  " + join(facts, " · ") + "\n";
  for (const CodeFrame& frame : stack.frames) {
    const bool is_own = is_users_file(frame.file);
    const std::string line = printable(fmt::format("{} in {}", frame_place(frame), frame.function));
    text += fmt::format("  {} {}\n", is_own ? '>' : ' ',
                        terminal.paint(is_own ? Colour::kPlain : Colour::kDim, line));
    if (!frame.callee.empty()) text += fmt::format("    calling {}\n", printable(frame.callee));
  }
  return text;
}

std::string on_one_line(const LatestStack& stack) {
  std::vector<std::string> frames;
  frames.reserve(stack.frames.size());
  for (const CodeFrame& frame : stack.frames) frames.push_back(folded_frame(frame));
  return join(frames, ";");
}

}  // namespace

Answer latest_stacks_answer(const Job& job, const std::vector<LatestStack>& stacks,
                            const std::string& unavailable, const Terminal& terminal, Millis now) {
  using Stack = LatestStack;
  Answer answer{
      {record_of("", {{"job", Verbatim(job.id)}, {"unavailable", unavailable}}),
       sheet_of<Stack>(
           "stacks", stacks,
           {{{"ranks"},
             [](const Stack& one) { return std::vector<std::int64_t>(one.ranks.begin(), one.ranks.end()); }},
            {{"role"}, [](const Stack& one) { return Verbatim(thread_role_name(one.role)); }},
            {{"state"}, [](const Stack& one) { return std::string(words_for(one.state).key); }},
            {{"time"}, [](const Stack& one) { return Instant{one.time}; }},
            {{"frames"}, [](const Stack& one) { return nested(frames_sheet(one.frames)); }},
            {csv_only("stack"), on_one_line}})}};
  if (stacks.empty()) {
    answer.text = terminal.wrap("", unavailable);
    answer.csv_notes = {unavailable};
    return answer;
  }
  std::string text = fmt::format(
      "{}  ({})  {}\n", terminal.paint(Colour::kBold, printable(job.name)), printable(job.id),
      job.state == JobState::kRunning ? "the latest stacks" : "the latest stacks of a job that has ended");
  for (const Stack& stack : stacks) text += stack_text(stack, terminal, now);
  answer.text = text;
  return answer;
}

}  // namespace fw
