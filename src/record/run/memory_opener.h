#pragma once

#include "record/run/channel.h"
#include "sources/python/stack_options.h"

// Under Yama only an ancestor may open a process's memory, and the recorder is the job's sibling. So it asks
// the supervisor, which opens /proc/PID/mem for reading and passes the descriptor.
namespace fw {

// In the supervisor. It answers on a thread of its own, since an opening can wait, until the recorder is
// gone. It opens only the memory of its own descendants.
void serve_as_opener(Channel recorder);

// In the recorder, for one thread.
OpenMemory open_through(Channel& supervisor);

}  // namespace fw
