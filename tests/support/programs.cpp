#include "support/programs.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace fw::test {
namespace {

CodeFrame frame_written_as(std::string_view text) {
  CodeFrame frame;
  if (const auto arrow = text.find("->"); arrow != std::string_view::npos) {
    frame.callee = text.substr(arrow + 2);
    text = text.substr(0, arrow);
  }
  const auto parts = split(text, ':');
  frame.function = parts.back();
  frame.line = parts.size() > 2 ? static_cast<int>(*parse_integer(parts[1])) : 1;
  frame.file = text.starts_with('<') ? std::string(parts[0])
               : text.starts_with('@')
                   ? "/env/lib/python3.12/site-packages/" + std::string(parts[0].substr(1))
                   : "/home/u/" + std::string(parts[0]);
  return frame;
}

template <class Item>
std::uint32_t place_among(std::vector<Item>& items, const Item& item) {
  const auto place = std::ranges::find(items, item) - items.begin();
  if (place == std::ssize(items)) items.push_back(item);
  return static_cast<std::uint32_t>(place);
}

}  // namespace

StackProfile profile_of_program(const std::vector<ProgramPart>& parts) {
  constexpr int kInterval = 10, kRate = 50;
  StackProfile profile{.node = "a"};
  Millis time = 0;
  for (const ProgramPart& part : parts) {
    std::vector<StackCount> each_second;
    for (const ThreadsAt& threads : part.threads) {
      std::vector<std::uint32_t> stack;
      for (const std::string_view text : split(threads.frames, ';'))
        stack.push_back(place_among(profile.frames, frame_written_as(text)));
      each_second.push_back({.rank = threads.rank,
                             .role = threads.role,
                             .state = threads.state,
                             .stack = place_among(profile.stacks, stack),
                             .seconds = threads.share});
    }
    for (int left = part.seconds; left > 0; left -= kInterval) {
      const int seconds = std::min(left, kInterval);
      StackInterval& interval =
          profile.intervals.emplace_back(StackInterval{{time, time + seconds * kSecond}, each_second});
      for (StackCount& count : interval.counts)
        count.samples = std::lround((count.seconds *= seconds) * kRate);
      time = interval.time.end;
    }
  }
  return profile;
}

std::vector<ThreadsAt> loop_with(double share, std::vector<ThreadsAt> more, int rank) {
  more.push_back({kInForward, share / 3});
  more.push_back({kInBackward, share * 2 / 3});
  for (ThreadsAt& threads : more) threads.rank = rank;
  return more;
}

}  // namespace fw::test
