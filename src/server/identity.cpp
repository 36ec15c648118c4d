#include "server/identity.h"

#include <algorithm>

#include "core/base/text.h"
#include "os/net/url.h"

namespace fw {
namespace {

bool is_listed(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

bool is_the_token(std::string_view given, const ServeOptions& options) {
  // In the same time, however much of it is right.
  std::size_t difference = given.size() ^ options.token.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ options.token[i % options.token.size()]);
  return difference == 0;
}

bool has_token(const HttpRequest& request, const ServeOptions& options) {
  const std::string authorization = label_value(request.headers, "authorization");
  const auto parts = words(authorization);
  return (parts.size() == 2 && lower(parts[0]) == "bearer" && is_the_token(parts[1], options)) ||
         is_the_token(token_of_page(request), options);
}

std::string host_in(std::string_view authority) {
  const auto url =
      authority.find_first_of("/?#@") == std::string_view::npos ? Url::parse(authority) : Error{};
  return url ? lower(url->host) : "";
}

}  // namespace

bool Viewer::may_see(const Job& job, const std::string& account) const {
  return sees_all || job.user == user || (!account.empty() && is_listed(accounts, account));
}

std::string token_of_page(const HttpRequest& request) {
  return label_value(request.headers, "flopwatch-token");
}

Viewer viewer_named(const std::string& user, const ServeOptions& options) {
  const auto led = options.leaders.find(user);
  return {user, is_listed(options.admins, user),
          led == options.leaders.end() ? std::vector<std::string>() : led->second};
}

Result<void> check_host_and_origin(const HttpRequest& request, const ServeOptions& options) {
  // Any port will do, since ssh forwards from another.
  const std::string authority = lower(label_value(request.headers, "host")), host = host_in(authority);
  if (host.empty() || !(is_one_of(host, {"localhost", "127.0.0.1", "::1"}) || is_listed(options.hosts, host)))
    return fail("This server does not answer as {}. If that is its proxy, add it with --allow-host",
                quoted_excerpt(authority));
  if (!request.headers.contains("origin")) return {};
  const std::string origin = lower(request.headers.at("origin"));
  return origin == "http://" + authority || origin == "https://" + authority
             ? Result<void>()
             : fail("Pages of {} may not use this server", quoted_excerpt(origin));
}

Result<std::string> sign_in(const HttpRequest& request, const ServeOptions& options) {
  // People add a token to the address as it is, and programs encode it.
  const std::string linked = token_of_page(request);
  if (options.user_header.empty() &&
      (is_the_token(linked, options) || is_the_token(percent_decoded(linked), options)))
    return options.token;
  return fail("This link's token is not the server's. Open the link that flopwatch serve printed last");
}

Result<Viewer> identify(const HttpRequest& request, const ServeOptions& options) {
  if (options.user_header.empty()) {
    if (has_token(request, options)) return Viewer{.sees_all = true};
    return fail(
        "This server needs its token. Open the link that flopwatch serve printed, or for a command set "
        "FLOPWATCH_TOKEN");
  }
  const std::string user = label_value(request.headers, lower(options.user_header));
  // A comma means that the proxy added its header to the client's own.
  if (user.empty() || contains(user, ",") ||
      !(is_listed(options.trusted_proxies, request.peer) || has_token(request, options)))
    return fail("This server knows its users only through its site's proxy. Sign in there");
  return viewer_named(user, options);
}

}  // namespace fw
