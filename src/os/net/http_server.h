#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/base/result.h"
#include "core/metrics/labels.h"

namespace fw {

struct HttpRequest {
  std::string method, target;
  Fields headers;             // Names in lower case. The values of a repeated one are joined by ", ".
  std::string peer;           // Its IP address.
  std::stop_token abandoned;  // Says stop once the client has left.
};

struct HttpReply {
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  std::shared_ptr<const std::string> body;

  // In place of those, for a reply that takes long. It is worked out in its turn among those of its lane,
  // unless the client has left by then. It may throw Abandoned.
  std::function<HttpReply()> later;
  std::string lane;
};

struct ListenOptions {
  std::string host, port;  // Port 0 is any that is free.
  std::string tls_certificate, tls_key;
  std::size_t threads = 8;  // That answer.
  std::size_t lanes = 0;    // That can be busy at once, with threads of their own.
};

// One thread holds all connections, so idle ones cost nothing, and a few others answer. It takes no request
// with a body. Its limits are in docs/page.md.
class HttpServer {
 public:
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  static Result<HttpServer> listen(const ListenOptions& options);

  int port() const;
  bool is_on_loopback() const;
  // Until SIGINT or SIGTERM. `handler` is called on several threads.
  void run(const Handler& handler);

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace fw
