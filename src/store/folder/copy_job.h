#pragma once

#include <string>

#include "store/folder/records.h"
#include "store/store.h"

namespace fw {

// Writes `job` of any store into `folder`, as one recording with these facts. The recording appears
// whole or not at all, and reads back with exactly the values that `from` gave.
Result<void> copy_job(Store& from, const Job& job, const RecordingFacts& facts, const std::string& folder);

}  // namespace fw
