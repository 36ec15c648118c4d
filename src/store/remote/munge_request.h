#pragma once

#include <string>
#include <string_view>

#include "core/base/text.h"
#include "os/net/loopback.h"
#include "os/net/url.h"
#include "os/process/process.h"

// What a command and a server agree on. docs/site.md describes it.
namespace fw {

inline constexpr std::string_view kMungeScheme = "MUNGE";

// The server that a credential is for. Loopback is another place on each machine.
inline std::string munge_audience(const Url& server) {
  return lower(is_loopback_host(server.host) ? host_name() : server.host) + ":" + server.port;
}

// A credential holds this, so it is good for one request to one server. `route` follows /api/v1/, and has its
// query.
inline std::string munge_payload(std::string_view audience, std::string_view route) {
  return fmt::format("flopwatch {} {}", audience, route);
}

}  // namespace fw
