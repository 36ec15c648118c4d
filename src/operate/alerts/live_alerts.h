#pragma once

#include <memory>

#include "operate/alerts/dispatcher.h"
#include "store/sink.h"

namespace fw {

// Judges a job's readings as they are recorded. `facts` must outlive it; without an id, they stand for a
// node. With `waits_at_end`, its end gives the channels a moment.
std::unique_ptr<Sink> watch_live(const JobFacts& facts, const AlertSettings& settings, const Rules& rules,
                                 std::shared_ptr<Dispatcher> dispatcher, bool waits_at_end);

}  // namespace fw
