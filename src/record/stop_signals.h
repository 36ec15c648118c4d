#pragma once

#include "os/fd.h"

namespace fw {

// Blocks the signals that ask us to stop, and becomes readable at one. Call it before starting a thread.
Fd open_stop_signals();

}  // namespace fw
