#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "cli/command.h"
#include "cli/context.h"
#include "cli/options/listen_address.h"
#include "cli/served/answer_caller.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/accounting/catch_up.h"
#include "features/health/health_watch.h"
#include "features/now/now_watch.h"
#include "features/usage/usage_watch.h"
#include "os/net/munge.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "server/heap_keeper.h"
#include "server/site.h"
#include "store/remote/munge_request.h"

namespace fw {
namespace {

constexpr const char* kUsualPort = "8642";
constexpr std::size_t kLanes = 12;  // For the routes that read the whole cluster, long jobs, and commands.

Result<std::string> choose_token(const Environment& environment) {
  if (const std::string given = environment.text("FLOPWATCH_TOKEN"); !given.empty()) {
    const bool is_plain = std::all_of(given.begin(), given.end(), [](char c) { return c > ' ' && c <= '~'; });
    return is_plain ? Result(given) : misuse("FLOPWATCH_TOKEN may hold only printable ASCII, without spaces");
  }
  std::uint64_t bits[2] = {};
  if (::getrandom(bits, sizeof bits, 0) != sizeof bits)
    return fail("this machine gives no random bytes for a token. Set FLOPWATCH_TOKEN");
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

Result<ServeOptions> parse_options(const Context& context, ServeOptions options) {
  const Arguments& arguments = context.arguments;
  for (const auto& [name, value] : {std::pair("--listen", &options.listen),
                                    {"--base-path", &options.base_path},
                                    {"--tls-certificate", &options.tls_certificate},
                                    {"--tls-key", &options.tls_key}}) {
    if (arguments.has(name)) *value = arguments.text(name);
  }
  for (const std::string& host : arguments.list("--allow-host")) options.hosts.push_back(host);
  for (std::string& host : options.hosts) {
    const auto url = Url::parse(host);
    if (!url) return misuse("{} is no host's name", quoted_excerpt(host));
    host = lower(url->host);
  }
  if (options.tls_certificate.empty() != options.tls_key.empty())
    return misuse("TLS needs both --tls-certificate and --tls-key");
  options.uses_munge |= arguments.has("--munge");
  if (options.user_header.empty() && !options.trusted_proxies.empty())
    return misuse("serve.trusted_proxies needs serve.user_header");
  if (options.user_header.empty() && !options.uses_munge &&
      !(options.admins.empty() && options.leaders.empty()))
    return misuse("serve.admins and serve.leaders need serve.munge or serve.user_header");
  if (const auto& named = context.settings.service.url; named && options.uses_munge)
    options.hosts.push_back(lower(named->host));

  std::string& base = options.base_path;
  while (base.ends_with('/')) base.pop_back();
  if (!base.empty() && base[0] != '/') base.insert(0, "/");
  if (base.starts_with("//") || base.find_first_of("?# \\") != std::string::npos)
    return misuse("--base-path: {} is not a path such as /user/ada/proxy/8642", quoted_excerpt(base));
  auto token = choose_token(context.environment);
  if (!token) return token.error();
  options.token = std::move(*token);
  return options;
}

// A port that nobody asked for yields to whoever has it.
Result<HttpServer> listen_at(ListenOptions address) {
  if (!address.port.empty()) return HttpServer::listen(address);
  address.port = kUsualPort;
  auto server = HttpServer::listen(address);
  address.port = "0";
  return server ? std::move(server) : HttpServer::listen(address);
}

// Null without MUNGE.
Result<std::unique_ptr<MungeSignIn>> start_munge(const ServiceSettings& service, const ServeOptions& options,
                                                 const HttpServer& server) {
  if (!options.uses_munge) return std::unique_ptr<MungeSignIn>();
  if (!server.is_on_loopback() && options.tls_key.empty())
    return misuse("off loopback, MUNGE needs TLS. Give --tls-certificate and --tls-key");
  if (!service.user.empty() && name_of_user(::geteuid()) != service.user)
    return fail("only service.user, {}, can read the credentials of users. Run this as that user",
                printable(service.user));
  if (const auto works = munge_encode("", ::geteuid(), service.munge_socket); !works) return works.error();
  const auto signer = Signer::with_new_key();
  if (!signer) return signer.error();
  const std::string port = std::to_string(server.port());
  std::set<std::string> audiences = {munge_audience({.host = "localhost", .port = port})};
  for (const std::string& host : options.hosts)
    audiences.insert(munge_audience({.host = host, .port = port}));
  // A proxy in front may have another port.
  if (service.url) audiences.insert(munge_audience(*service.url));
  return std::make_unique<MungeSignIn>(std::move(audiences), service.munge_socket, *signer);
}

std::string greeting(const Context& context, const ServeOptions& options, const std::string& host,
                     const HttpServer& server) {
  const std::string authority = Url{.host = host, .port = std::to_string(server.port())}.authority();
  const bool has_users = !options.user_header.empty() || options.uses_munge,
             shows_token = !has_users && context.environment.text("FLOPWATCH_TOKEN").empty();
  std::string text =
      fmt::format("flopwatch shows the jobs of {}. Ctrl-C stops it.\n\n", context.store_name());
  if (server.is_on_loopback() && !has_users &&
      (context.environment.has("SSH_CONNECTION") || context.environment.has("SLURM_JOB_ID")))
    text += fmt::format("  On your own machine, run:  ssh -N -L {}:{} {}@{}\n", server.port(), authority,
                        printable(user_name(context.environment)), printable(host_name()));
  text += fmt::format("  Open:  http{}://{}{}/{}\n", options.tls_key.empty() ? "" : "s", authority,
                      options.base_path, shows_token ? "?token=" + options.token : "");
  if (options.uses_munge)
    text += "  Users name that address in site_store, and sign in with: flopwatch link\n";
  if (!has_users && !shows_token) text += "  Add ?token= and the value of FLOPWATCH_TOKEN to that.\n";
  if (!has_users && !server.is_on_loopback() && options.tls_key.empty())
    text += "\n  Without TLS, the token and the jobs cross the network in the clear.\n";
  return text;
}

Result<void> serve(Context& context, const ServeOptions& configured, const AlertSettings& alerts) {
  if (const auto folder = context.store_folder(); !folder && !context.settings.engine.url)
    return folder.error();
  auto options = parse_options(context, configured);
  if (!options) return options.error();
  auto address = parse_listen_address(options->listen);
  if (!address) return address.error();
  address->tls_certificate = options->tls_certificate;
  address->tls_key = options->tls_key;
  address->lanes = kLanes;
  UsageWatch usage(site_stores(context.settings), context.settings.rules);
  const HeapKeeper heap([&] { usage.drop_stale(); });
  auto server = listen_at(*address);
  if (!server) return server.error();

  const std::string host = is_one_of(address->host, {"0.0.0.0", "::"}) ? host_name() : address->host;
  options->hosts.push_back(lower(host));
  auto munge = start_munge(context.settings.service, *options, *server);
  if (!munge) return munge.error();
  const auto open_store = [&] { return context.open_local(wall_time()); };
  HealthWatch health(site_stores(context.settings), alerts, context.settings.rules);
  NowWatch now(site_stores(context.settings), alerts, context.settings.rules);
  Site site(
      open_store,
      {[&] { return health.current(*open_store()); },
       [&](const RangeRequest& range, const UsageRequest& request) { return usage.answer(range, request); },
       [&] { return now.current(); }, command_runner(context)},
      context.settings.rules, *options, std::move(*munge));
  if (auto printed = print(greeting(context, *options, host, *server)); !printed) return printed;
  server->run([&](const HttpRequest& request) { return site.answer(request); });
  return {};
}

}  // namespace

Command serve_command() {
  return {"serve",
          "Show the jobs in a browser, and answer the HTTP API",
          {},
          {{"--listen", "ADDRESS", "HOST:PORT, or a port (default: 127.0.0.1, and 8642 or any free port)"},
           {"--base-path", "PATH", "Where a proxy that keeps the path puts it, such as /node/gpu7/8642"},
           {"--allow-host", "NAME", "Also answer under this name, such as a proxy's"},
           {"--munge", "", "Serve a site: know each user by MUNGE, and show them their own jobs"},
           {"--tls-certificate", "FILE", "Serve HTTPS, with this PEM chain"},
           {"--tls-key", "FILE", "The certificate's key"}},
          "  flopwatch serve\n  flopwatch serve --listen 8642 --allow-host hub.example.org",
          [](Context& context, const Settings& all) {
            return has_caller(context.environment) ? answer_caller(context, all)
                                                   : serve(context, all.serve, all.alerts);
          }};
}

}  // namespace fw
