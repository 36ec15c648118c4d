#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "core/base/result.h"

// How root works on files that are another account's, where a file server takes root for nobody.
namespace fw {

// As whom this thread opens files.
uid_t file_user();

// Only this thread, and only for files. For any other user than root, and with no `user`, it just does the
// work.
Result<void> with_files_of(const std::string& user, const std::function<Result<void>()>& work);
// Within that, for what is root's own.
void with_own_files(const std::function<void()>& work);

}  // namespace fw
