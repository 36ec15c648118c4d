#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// `frames` with its sample rows turned into blocks. Every other byte is kept as it is, frames of
// unknown types and damage included. `precisions` is indexed by series id.
std::string compact_frames(std::string_view frames, const std::vector<double>& precisions);

// Takes the frames that hold stacks out of `frames`, and returns them.
std::string take_stack_frames(std::string& frames);
// Where frames can be put so that a cut file shows neither them without the facts, nor the end without them.
std::size_t place_before_end(std::string_view frames);

}  // namespace fw
