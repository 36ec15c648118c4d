#pragma once

#include <string>

#include "features/now/cluster_now.h"
#include "render/sheet/answer.h"

namespace fw {

// `cluster` must outlive it.
Answer now_answer(const ClusterNow& cluster, const Terminal& terminal);
std::string now_json(const ClusterNow& cluster);

}  // namespace fw
