#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/job/program_error.h"

namespace fw {

struct RaisedException {
  std::string type, text;
  std::vector<CodeSite> frames;  // Outermost first.
};

// The error that Python prints for a chain of exceptions, the earliest first. Their texts may hold the
// program's values. They give the kind, a launcher's failed rank and a worker's line, and none is kept.
std::optional<ProgramError> error_of_chain(const std::vector<RaisedException>& chain);

}  // namespace fw
