#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/code/frame_table.h"
#include "core/code/stack_profile.h"

namespace fw {

// What one stack shows by itself.
struct StackShape {
  std::vector<const CodeFrame*> users;     // The user's own frames, outermost first.
  FrameKind enclosing = FrameKind::kNone;  // What it all happens within: a checkpoint, an import, a loader.
  FrameKind inner = FrameKind::kNone;      // What the user's innermost frame was calling.
  std::string calling;
  bool ends_in_users_code = false;
  bool in_forward = false;
  bool trains = false;  // In backward, or in the optimizer.
  bool without_gradient = false;
  std::size_t users_outside_model = 0;  // How many of `users` come before the model's own.
  std::size_t users_before_import = 0;  // How many come before the innermost import.
};

// One for each of the profile's stacks. They point into it.
std::vector<StackShape> shapes_of(const StackProfile& profile);

}  // namespace fw
