#pragma once

#include <string>

#include <functional>
#include <optional>
#include "core/base/result.h"
#include "core/base/time.h"
#include "os/net/url.h"

namespace fw {

struct Limit;

struct Connected {
  std::string address;  // The peer's.
  int port = 0, our_port = 0;
};

struct HttpOptions {
  Millis time_limit = 0;  // For all but looking up the host's name.
  std::string bearer;
  const Limit* body_limit = nullptr;  // In place of the usual one.
  std::string ca_file;                // In place of the system's.
  Fields headers;
  std::string method = "GET";
  std::string_view body;
  // Takes the body of a 200 reply as it comes, of any size, until it returns false.
  std::function<bool(std::string_view)> take;
  // Nothing is sent unless it agrees.
  std::function<Result<void>(const Connected&)> check_peer;
};

struct HttpAnswer {
  int status = 0;
  std::string body;
  std::optional<Millis> retry_after;
  std::optional<Millis> date;  // By the server's clock.
  std::string challenge;       // WWW-Authenticate.
};

// It follows no redirect, and goes through the proxy that the environment names: see proxy.h.
Result<HttpAnswer> http_request(const Url& url, const HttpOptions& options);
// The body of a 200 reply.
Result<std::string> http_get(const Url& url, Millis time_limit);

}  // namespace fw
