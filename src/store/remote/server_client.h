#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/base/result.h"
#include "os/net/http_client.h"
#include "store/store_settings.h"

namespace fw {

// Asks the API of a `flopwatch serve`, and proves who asks in the way that it wants.
class ServerClient {
 public:
  using OnMessage = std::function<void(std::string_view)>;

  // `on_message` gets what the user should know while waiting.
  ServerClient(Url server, ServiceSettings service, std::string token, OnMessage on_message);

  // The body of its answer. `route` follows /api/v1/, and empty values are left out.
  Result<std::string> get(const std::string& route, const Fields& query);

  // It ends with a slash, and has no query.
  const Url& address() const { return server_; }
  Error is_no_flopwatch() const;

 private:
  enum class Proof { kNone, kToken, kMunge };

  Result<HttpAnswer> send(const std::string& route) const;
  Result<void> check_listener(const Connected& connection) const;
  Result<std::string> credential_for(const std::string& route) const;

  Url server_;
  ServiceSettings service_;
  std::string token_;
  OnMessage on_message_;
  bool is_sites_ = false;
  Proof proof_ = Proof::kNone;
};

// The texts at the top of a JSON object.
Fields texts_in_json(std::string_view body);

}  // namespace fw
