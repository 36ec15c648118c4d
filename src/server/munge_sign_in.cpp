#include "server/munge_sign_in.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/text.h"
#include "os/net/munge.h"
#include "os/process/clock.h"
#include "store/remote/munge_request.h"

namespace fw {
namespace {

constexpr std::string_view kLinkPass = "link", kSessionPass = "session";

std::string credential_in(const HttpRequest& request) {
  const std::string authorization = label_value(request.headers, "authorization");
  const auto parts = words(authorization);
  return parts.size() == 2 && upper(parts[0]) == kMungeScheme ? std::string(parts[1]) : "";
}

}  // namespace

Result<uid_t> MungeSignIn::caller_of(const HttpRequest& request, std::string_view route) const {
  const std::string credential = credential_in(request);
  if (credential.empty())
    return fail(
        "You are not signed in. On the cluster, run flopwatch link, and open the link that it prints");
  const auto decoded = munge_decode(credential, socket_);
  if (!decoded) return decoded.error();
  if (std::ranges::none_of(audiences_, [&](const std::string& audience) {
        return decoded->payload == munge_payload(audience, route);
      }))
    return fail("That MUNGE credential was made for another request or server. This one is {}",
                join({audiences_.begin(), audiences_.end()}, " or "));
  return decoded->uid;
}

std::string MungeSignIn::write_pass(std::string_view kind, Pass pass) const {
  return signer_.sign(fmt::format("{}.{}.{}.{:x}", kind, pass.uid, pass.end, random_bits() >> 32));
}

std::optional<MungeSignIn::Pass> MungeSignIn::read_pass(std::string_view kind, std::string_view token) const {
  const auto text = signer_.verify(token);
  if (!text) return std::nullopt;
  const auto parts = split(*text, '.');
  const Pass pass{static_cast<uid_t>(*parse_integer(parts[1])), *parse_integer(parts[2])};
  return parts[0] == kind && wall_time() < pass.end ? std::optional(pass) : std::nullopt;
}

Result<Viewer> MungeSignIn::identify(const HttpRequest& request, std::string_view route,
                                     const ServeOptions& options) const {
  const auto session = read_pass(kSessionPass, token_of_page(request));
  const auto uid = session ? session->uid : caller_of(request, route);
  if (!uid) return uid.error();
  const std::string user = name_of_user(*uid);
  if (user.empty()) return fail("The server's machine knows no user with the id {}", *uid);
  Viewer viewer = viewer_named(user, options);
  viewer.sees_all |= *uid == 0 || *uid == ::geteuid();
  return viewer;
}

Result<std::string> MungeSignIn::make_link(const HttpRequest& request, std::string_view route,
                                           Millis end) const {
  const auto uid = caller_of(request, route);
  return uid ? Result(write_pass(kLinkPass, {*uid, end})) : uid.error();
}

Result<std::string> MungeSignIn::open_link(const HttpRequest& request, Millis session_end) {
  const std::string token = token_of_page(request);
  const std::lock_guard lock(mutex_);
  opened_links_.erase(opened_links_.begin(), opened_links_.lower_bound({wall_time(), ""}));
  const auto link = read_pass(kLinkPass, token);
  if (!link || !opened_links_.emplace(link->end, token).second)
    return fail(
        "This link has expired or was opened before. On the cluster, flopwatch link prints a new one");
  return write_pass(kSessionPass, {link->uid, session_end});
}

}  // namespace fw
