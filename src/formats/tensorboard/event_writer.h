#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/time.h"

namespace fw {

// TensorBoard loads only the files that have this in their name.
inline constexpr const char* kEventFileMark = "tfevents";

struct TaggedScalar {
  std::string tag;  // In UTF-8.
  double value = 0;
};

// The records of an event file. It begins with the first.
std::string version_event(Millis time);
std::string scalars_event(Millis time, std::int64_t step, const std::vector<TaggedScalar>& scalars);

}  // namespace fw
