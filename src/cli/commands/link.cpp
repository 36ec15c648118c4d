#include <cmath>
#include <string>

#include "cli/context.h"
#include "core/base/text.h"
#include "os/net/loopback.h"
#include "os/process/process.h"
#include "store/remote/server_client.h"

namespace fw {
namespace {

Result<void> print_link(Context& context) {
  if (!context.settings.server && !context.settings.asks_site_server)
    return fail("site_store names no server here. flopwatch serve shows your own store, and prints its link");
  ServerClient server = context.server_client(complain);
  const auto body = server.get("link", {});
  if (!body) return body.error();
  const Fields link = texts_in_json(*body);
  const auto seconds = parse_number(label_value(link, "lifetime_seconds"));
  if (!seconds || !link.contains("token")) return server.is_no_flopwatch();
  const Url& page = server.address();
  const std::string url = fmt::format("http{}://{}{}#token={}", page.is_secure ? "s" : "", page.authority(),
                                      page.target, percent_encoded(link.at("token")));
  const Millis lifetime = std::llround(*seconds * kSecond);
  if (!context.is_machine_readable()) {
    if (is_loopback_host(page.host) && context.environment.has("SSH_CONNECTION"))
      complain(fmt::format("on your own machine, first run: ssh -N -L {}:{} {}@{}", page.port,
                           page.authority(), printable(user_name(context.environment)),
                           printable(host_name())));
    complain(fmt::format("this link signs in as you, once, within {}", format_duration(lifetime)));
  }
  return context.print_answer(
      {.sheets = {record_of("", {{"url", Verbatim(url)}, {"expires", Instant{context.now + lifetime}}})},
       .text = url + "\n"});
}

}  // namespace

Command link_command() {
  return {"link",    "Print a link that opens your jobs on the site's page", {}, {}, "  flopwatch link",
          print_link};
}

}  // namespace fw
