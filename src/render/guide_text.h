#pragma once

#include <string>

#include "query/guide.h"
#include "render/terminal.h"

namespace fw {

std::string guide_text(const Guide& guide, const Terminal& terminal);

}  // namespace fw
