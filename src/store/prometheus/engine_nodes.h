#pragma once

#include <memory>

#include "store/node_store.h"
#include "store/prometheus/options.h"

namespace fw {

// From the series that agents write to an engine, or that it scrapes from them.
std::unique_ptr<NodeStore> open_engine_nodes(EngineOptions options, Millis now);

Result<std::vector<Event>> read_engine_node_events(EngineOptions options, Millis since, Millis now);

}  // namespace fw
