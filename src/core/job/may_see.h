#pragma once

#include <functional>
#include <string>

namespace fw {

// Whether a viewer may know of a job.
using MaySee = std::function<bool(const std::string& user, const std::string& account)>;

}  // namespace fw
