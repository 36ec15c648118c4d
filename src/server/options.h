#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/time.h"
#include "os/net/http_server.h"

namespace fw {

// The settings under [serve].
struct ServeOptions {
  std::string listen, tls_certificate, tls_key;
  std::string base_path;           // Empty, or with a slash before and none after.
  std::vector<std::string> hosts;  // Names besides this machine's own.
  std::string token;

  std::string user_header;  // With it, each request is some user's.
  bool uses_munge = false;  // Likewise.
  Millis link_lifetime = 5 * kMinute, session_lifetime = 12 * kHour;
  std::vector<std::string> trusted_proxies, admins;
  std::map<std::string, std::vector<std::string>> leaders;  // The accounts of each.

  double allowance = 20000, refill_per_second = 200;
};

}  // namespace fw
