#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "core/base/result.h"

// Credentials from this machine's munged, through libmunge, which is loaded on demand. An empty `socket` is
// the library's own. Any thread may call these.
namespace fw {

// With a `reader`, munged decodes it for no other user.
Result<std::string> munge_encode(std::string_view payload, std::optional<uid_t> reader,
                                 const std::string& socket);

struct MungeCredential {
  uid_t uid = 0;  // Who made it.
  std::string payload;
};
// munged refuses one that it has decoded before, or that has expired.
Result<MungeCredential> munge_decode(const std::string& credential, const std::string& socket);

}  // namespace fw
