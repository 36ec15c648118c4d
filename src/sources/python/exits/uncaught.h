#pragma once

#include <vector>

#include "formats/output/raised_exception.h"
#include "sources/python/interpreter/memory.h"
#include "sources/python/interpreter/runtime.h"

namespace fw::cpython {

// The exception that ended the main program, after those that it was raised in handling. Python keeps it in
// sys.last_value from just before it prints the traceback until it clears its modules. Empty at other times.
std::vector<RaisedException> read_uncaught(Memory& memory, const Runtime& runtime);

}  // namespace fw::cpython
