#pragma once

#include <string>

#include "store/folder/records.h"
#include "store/store.h"

namespace fw {

// `job` of any store as one recording with these facts. It reads back with exactly the values that `from`
// gave.
Result<std::string> encode_job(Store& from, const Job& job, const RecordingFacts& facts);

// Writes that into `folder`, where it appears whole or not at all.
Result<void> copy_job(Store& from, const Job& job, const RecordingFacts& facts, const std::string& folder);

}  // namespace fw
