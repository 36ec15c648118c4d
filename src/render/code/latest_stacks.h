#pragma once

#include <string>
#include <vector>

#include "query/code/latest_stacks.h"
#include "render/sheet/answer.h"

namespace fw {

// `unavailable` says why there are none.
Answer latest_stacks_answer(const Job& job, const std::vector<LatestStack>& stacks,
                            const std::string& unavailable, const Terminal& terminal, Millis now);

}  // namespace fw
