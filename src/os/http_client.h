#pragma once

#include <string>

#include "core/result.h"
#include "core/time.h"
#include "os/url.h"

namespace fw {

// The body of a 200 reply. It follows no redirect and uses no proxy. The limit covers all but looking up the
// host's name.
Result<std::string> http_get(const Url& url, Millis time_limit);

}  // namespace fw
