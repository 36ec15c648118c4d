#pragma once

#include <string>

#include "store/files/log_store.h"
#include "store/folder/folder_store.h"

namespace fw {

struct NewJob {
  std::string name;  // Empty keeps the logs' own.
  std::string user;
  std::string node;
  Millis now = 0;
};

// Either everything is stored or nothing is.
Result<Job> import_as_new_job(LogStore& logs, const std::string& root, const NewJob& wanted);

// The logs' GPUs join those of the job that have the same node and index. `node` may be empty for a job of
// one node.
Result<void> import_into_job(LogStore& logs, FolderStore& store, const Job& job, std::string node);

}  // namespace fw
