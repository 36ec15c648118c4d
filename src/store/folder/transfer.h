#pragma once

#include <string>

#include "store/folder/bundle.h"
#include "store/folder/folder_store.h"

namespace fw {

// Moving whole jobs between stores, as bundles.

// A job that is not kept as recordings, such as a log, is made into one. `user` then becomes its owner.
Result<void> export_bundle(Store& store, const Job& job, const std::string& user, Millis now,
                           const WriteBytes& write);

// Gives the job's id in the store, which is its own unless another job has that. What is already there is
// never replaced, so importing twice changes nothing. With a `name` it becomes a new job of that name.
Result<std::string> import_bundle(const BundleStore& bundle, const std::string& root, const std::string& name,
                                  Millis now);

}  // namespace fw
