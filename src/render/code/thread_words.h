#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/code/stack_profile.h"
#include "render/sheet/sheet.h"

namespace fw {

// "Loader workers".
std::string_view role_title(ThreadRole role);
// "0-3,7", from ranks in order.
std::string rank_runs(const std::vector<int>& ranks);
// "train.py:31", with the whole path.
std::string frame_place(const CodeFrame& frame);
// Missing where the line is not known.
Cell line_cell(int line);
Sheet frames_sheet(const std::vector<CodeFrame>& frames);
// "main (train.py:31)", and ";time.sleep" for what it calls. No name brings a semicolon or a line break.
std::string folded_frame(const CodeFrame& frame);

}  // namespace fw
