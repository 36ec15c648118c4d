#include "render/code/thread_words.h"

#include <array>

#include "core/base/text.h"
#include "core/code/users_code.h"

namespace fw {

std::string_view role_title(ThreadRole role) {
  constexpr std::array<std::string_view, 3> kTitles = {"Main threads", "Loader workers", "Other threads"};
  return kTitles[static_cast<std::size_t>(role)];
}

std::string rank_runs(const std::vector<int>& ranks) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] - 1 == ranks[last]) ++last;
    runs.push_back(first == last ? std::to_string(ranks[first])
                                 : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return join(runs, ",");
}

std::string frame_place(const CodeFrame& frame) {
  return frame.line > 0 ? fmt::format("{}:{}", frame.file, frame.line) : frame.file;
}

Cell line_cell(int line) { return figure(line > 0 ? std::optional<double>(line) : std::nullopt); }

Sheet frames_sheet(const std::vector<CodeFrame>& frames) {
  return sheet_of<CodeFrame>(
      "frames", frames,
      {{{"file"}, [](const CodeFrame& frame) { return Verbatim(frame.file); }},
       {{"line"}, [](const CodeFrame& frame) { return line_cell(frame.line); }},
       {{"function"}, [](const CodeFrame& frame) { return Verbatim(frame.function); }},
       {{"callee"}, [](const CodeFrame& frame) { return frame.callee; }},
       {{"own"}, [](const CodeFrame& frame) { return boolean(is_users_file(frame.file)); }}});
}

std::string folded_frame(const CodeFrame& frame) {
  const auto safe = [](const std::string& text) { return replace_all(printable(text), ";", ","); };
  const std::string text = safe(fmt::format("{} ({})", frame.function, frame_place(frame)));
  return frame.callee.empty() ? text : text + ";" + safe(frame.callee);
}

}  // namespace fw
