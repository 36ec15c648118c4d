#pragma once

#include <sys/types.h>

#include <set>
#include <string>

#include "core/base/result.h"

namespace fw {

// Whether it is "localhost" or an address of loopback.
bool is_loopback_host(const std::string& host);

// Who has accepted our connection to a port of this machine. Any user may listen on one. There is more than
// one only where other connections have the same two ports.
Result<std::set<uid_t>> owners_of_accepted(int server_port, int our_port);

}  // namespace fw
