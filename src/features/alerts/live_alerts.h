#pragma once

#include <memory>

#include "features/alerts/delivery/dispatcher.h"
#include "record/run/shared_job.h"
#include "store/sink.h"

namespace fw {

// Judges a job's readings as they are recorded. `facts` must outlive it; without an id, they stand for a
// node. A wrapper's end gives the channels a moment, and its job has the stalls that the agent gives to the
// node.
std::unique_ptr<Sink> watch_live(const JobFacts& facts, const AlertSettings& settings, const Rules& rules,
                                 std::shared_ptr<Dispatcher> dispatcher, bool is_wrapper,
                                 SharedJob shared = {});

}  // namespace fw
