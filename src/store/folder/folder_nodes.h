#pragma once

#include <memory>

#include "store/node_store.h"

namespace fw {

// From ROOT/nodes, which only root may read.
std::unique_ptr<NodeStore> open_folder_nodes(std::vector<std::string> roots, Millis now);

}  // namespace fw
