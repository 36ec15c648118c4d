#include "store/remote/server_client.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "formats/text/json.h"
#include "os/net/munge.h"
#include "os/process/clock.h"
#include "os/process/user_process.h"
#include "store/remote/munge_request.h"

namespace fw {
namespace {

std::string with_query(std::string route, const Fields& query) {
  for (const auto& [name, value] : query) {
    if (!value.empty())
      route += fmt::format("{}{}={}", contains(route, "?") ? '&' : '?', name, percent_encoded(value));
  }
  return route;
}

std::string reason_in(const HttpAnswer& answer) {
  const std::string reason = label_value(texts_in_json(answer.body), "error");
  return reason.empty() ? fmt::format("HTTP status {}", answer.status) : printable(reason);
}

Result<std::optional<uid_t>> uid_of_service(const ServiceSettings& service) {
  if (service.user.empty()) return std::optional<uid_t>();
  const auto account = find_account(service.user);
  return account ? Result(std::optional(account->uid)) : fail("service.user: {}", account.error().message);
}

}  // namespace

Fields texts_in_json(std::string_view body) {
  Fields texts;
  const auto read = visit_json_values(body, [&](const JsonPath& path, std::string_view text) {
    if (path.size() == 1) texts[path[0]] = text;
  });
  return read ? texts : Fields();
}

ServerClient::ServerClient(Url server, ServiceSettings service, std::string token, OnMessage on_message)
    : server_(std::move(server)),
      service_(std::move(service)),
      token_(std::move(token)),
      on_message_(std::move(on_message)),
      is_sites_(service_.url && service_.url->authority() == server_.authority()) {
  // The link that `serve` prints will do.
  const std::string linked = label_value(parse_query(replace_all(server_.target, "+", "%2B")), "token");
  if (!linked.empty()) token_ = linked;
  server_.target.erase(std::min(server_.target.find('?'), server_.target.size()));
  if (!server_.target.ends_with('/')) server_.target += '/';
  // The token may be that of the user's own server, so the site's gets it only if it takes nothing else.
  if (!is_sites_) proof_ = Proof::kToken;
}

Error ServerClient::is_no_flopwatch() const {
  return fail("{} does not answer as flopwatch serve does", server_.authority());
}

// While the server is down, another user could take its port, and then pass on a credential or make up
// answers.
Result<void> ServerClient::check_listener(const Connected& connection) const {
  if (!is_loopback_host(connection.address)) return fail("that name does not lead to this machine");
  const auto service = uid_of_service(service_);
  const auto owners = service ? owners_of_accepted(connection.port, connection.our_port) : service.error();
  if (!owners) return owners.error();
  for (const uid_t owner : *owners) {
    if (owner == 0 || owner == ::geteuid() || owner == *service) continue;
    const std::string name = name_of_user(owner);
    return fail("that port is held by the user {}, who is not service.user in the settings. Nothing was sent",
                name.empty() ? std::to_string(owner) : printable(name));
  }
  return {};
}

// Slurm takes MUNGE's credentials too. So no stranger gets one, and only the service's user can decode it.
Result<std::string> ServerClient::credential_for(const std::string& route) const {
  if (!is_sites_ && !is_loopback_host(server_.host))
    return fail("it asks for a MUNGE credential, which only the server in site_store is given");
  const auto reader = uid_of_service(service_);
  return reader ? munge_encode(munge_payload(munge_audience(server_), route), *reader, service_.munge_socket)
                : reader.error();
}

Result<HttpAnswer> ServerClient::send(const std::string& route) const {
  const bool is_local = is_loopback_host(server_.host),
             must_be_genuine = is_sites_ || proof_ == Proof::kMunge;
  if (must_be_genuine && !is_local && !server_.is_secure)
    return fail("off loopback, a site's server is asked only with TLS. Its address must start with https://");
  HttpOptions options{.time_limit = 10 * kMinute,
                      .bearer = proof_ == Proof::kToken ? token_ : "",
                      .body_limit = &limit::kServedJob,
                      .ca_file = is_sites_ ? service_.ca_file : ""};
  if (must_be_genuine && is_local && !(is_sites_ && server_.is_secure))
    options.check_peer = [this](const Connected& connection) { return check_listener(connection); };
  if (proof_ == Proof::kMunge) {
    const auto credential = credential_for(route);
    if (!credential) return credential.error();
    options.headers["Authorization"] = fmt::format("{} {}", kMungeScheme, *credential);
  }
  Url url = server_;
  url.target += "api/v1/" + route;
  return http_request(url, options);
}

Result<std::string> ServerClient::get(const std::string& route, const Fields& query) {
  constexpr int kWaits = 3;
  constexpr Millis kPatience = kMinute;
  for (int waits = 0;;) {
    auto answer = send(with_query(route, query));
    if (!answer) return fail("{}: {}", server_.authority(), answer.error().message);
    if (answer->status == 200) return std::move(answer->body);
    const Proof wanted = answer->challenge.starts_with(kMungeScheme) ? Proof::kMunge : Proof::kToken;
    if (answer->status == 401 && wanted > proof_) {
      proof_ = wanted;
      continue;
    }
    const std::string reason = fmt::format("{}: {}", server_.authority(), reason_in(*answer));
    if (!answer->retry_after || answer->retry_after > kPatience || waits++ == kWaits) return Error{reason};
    on_message_(fmt::format("{}. Waiting {}", reason, format_duration(*answer->retry_after)));
    sleep_for(*answer->retry_after);
  }
}

}  // namespace fw
