#pragma once

#include "core/job/job.h"
#include "server/options.h"

namespace fw {

// Who asks.
struct Viewer {
  std::string user;  // Empty for the token's holder, where there are no users.
  bool sees_all = false;
  std::vector<std::string> accounts;  // That they lead.

  bool may_see(const Job& job, const std::string& account) const;
};

// With the rights that the settings give that user.
Viewer viewer_named(const std::string& user, const ServeOptions& options);

// The page has a header of its own, since a proxy may take Authorization for its own sign-in.
std::string token_of_page(const HttpRequest& request);

// A page of another site must not reach us through the user's browser, by its own name or by ours.
Result<void> check_host_and_origin(const HttpRequest& request, const ServeOptions& options);

// The token that the page is to keep, for the one in its link. It is never a cookie, which browsers send to
// every port of the host.
Result<std::string> sign_in(const HttpRequest& request, const ServeOptions& options);

// The error says what is missing.
Result<Viewer> identify(const HttpRequest& request, const ServeOptions& options);

}  // namespace fw
