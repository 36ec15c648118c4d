#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job/program_error.h"

namespace fw {

// Reads what shells and launchers say of the processes that they started.
class ExitLines {
 public:
  struct Taken {
    bool is_ours = false;
    std::optional<ProgramError> exit;
    // Its rank is the only one that can have printed a traceback without a prefix.
    bool is_first_to_fail = false;
  };

  static std::vector<std::string_view> cues();
  Taken take(std::string_view text);

 private:
  Taken take_torchruns(std::string_view text);

  // Of torchrun's table.
  std::string host_;
  std::optional<int> rank_;
  bool is_at_root_cause_ = false, has_other_status_ = false, has_had_to_kill_ = false;
};

}  // namespace fw
