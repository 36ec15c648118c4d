#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "os/net/signer.h"
#include "server/identity.h"

namespace fw {

// Knows a command's user by a MUNGE credential, and a browser's by a link that such a command asked for.
// Links and sessions end with the server, so one that another user's program caught meanwhile is of no use.
// Any thread may use it.
class MungeSignIn {
 public:
  // `audiences` are this server's names, as munge_audience gives them.
  MungeSignIn(std::set<std::string> audiences, std::string socket, Signer signer)
      : audiences_(std::move(audiences)), socket_(std::move(socket)), signer_(signer) {}

  // `route` follows /api/v1/, and has its query.
  Result<Viewer> identify(const HttpRequest& request, std::string_view route,
                          const ServeOptions& options) const;

  // A link's token, for a credential only: a session cannot prolong itself.
  Result<std::string> make_link(const HttpRequest& request, std::string_view route, Millis end) const;
  // The session's token, for the link's. A link works once.
  Result<std::string> open_link(const HttpRequest& request, Millis session_end);

 private:
  struct Pass {
    uid_t uid = 0;
    Millis end = 0;
  };

  Result<uid_t> caller_of(const HttpRequest& request, std::string_view route) const;
  std::string write_pass(std::string_view kind, Pass pass) const;
  std::optional<Pass> read_pass(std::string_view kind, std::string_view token) const;

  std::set<std::string> audiences_;
  std::string socket_;
  Signer signer_;
  std::mutex mutex_;
  std::set<std::pair<Millis, std::string>> opened_links_;  // Each until its end.
};

}  // namespace fw
