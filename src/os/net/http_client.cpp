// The only file that includes Beast, which is slow to compile.
#include <openssl/evp.h>
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <sstream>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/files/files.h"
#include "os/net/http_client.h"
#include "os/net/proxy.h"
#include "os/net/tls.h"

namespace fw {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Failure = boost::system::error_code;

// Asio's blocking calls have no time limit, so each step is started and then waited for.
class Steps {
 public:
  explicit Steps(Millis time_limit)
      : deadline_(std::chrono::steady_clock::now() + std::chrono::milliseconds(time_limit)) {}

  asio::io_context io{1};

  // `start` takes the handler. Throws as the blocking calls do.
  void run(const auto& start) {
    outcome_ = asio::error::timed_out;
    start(Done{&outcome_});
    io.restart();
    io.run_until(deadline_);
    if (outcome_) throw boost::system::system_error(outcome_);
  }

 private:
  struct Done {
    Failure* outcome;
    void operator()(const Failure& failure, const auto&... /*results*/) const { *outcome = failure; }
  };

  std::chrono::steady_clock::time_point deadline_;
  Failure outcome_;
};

// A `proxy` is told the whole address.
std::string request_for(const Url& url, const HttpOptions& options, const std::optional<Url>& proxy = {}) {
  const std::string& bearer = options.bearer;
  http::request<http::string_body> request(
      http::string_to_verb(options.method),
      (proxy ? "http://" + url.authority() : "") + (url.target.empty() ? "/" : url.target), 11);
  if (proxy && !proxy->credentials.empty())
    request.set(http::field::proxy_authorization, "Basic " + base64(proxy->credentials));
  request.set(http::field::host, url.authority());
  request.set(http::field::user_agent, "flopwatch");
  request.keep_alive(false);
  if (!bearer.empty()) request.set(http::field::authorization, "Bearer " + printable(bearer));
  if (!url.credentials.empty()) request.set(http::field::authorization, "Basic " + base64(url.credentials));
  for (const auto& [name, value] : options.headers) request.set(printable(name), printable(value));
  request.body() = options.body;
  if (options.method != "GET") request.prepare_payload();
  std::ostringstream text;
  text << request;
  return text.str();
}

std::optional<Millis> parse_date(const std::string& text) {
  std::tm parts{};
  return ::strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &parts)
             ? std::optional(::timegm(&parts) * kSecond)
             : std::nullopt;
}

const Limit& body_limit(const HttpOptions& options) {
  return options.body_limit ? *options.body_limit : limit::kReply;
}

// Gives the proxy's status. After 200, the socket leads to `url`.
unsigned open_tunnel(tcp::socket& socket, const Url& url, const Url& proxy, Steps& steps) {
  const std::string request = fmt::format(
      "CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", url.authority(),
      proxy.credentials.empty() ? "" : "Proxy-Authorization: Basic " + base64(proxy.credentials) + "\r\n");
  steps.run([&](auto done) { asio::async_write(socket, asio::buffer(request), done); });
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> reply;
  reply.skip(true);
  steps.run([&](auto done) { http::async_read_header(socket, buffer, reply, done); });
  return reply.get().result_int();
}

HttpAnswer exchange(auto& stream, const std::string& request, const HttpOptions& options, Steps& steps) {
  steps.run([&](auto done) { asio::async_write(stream, asio::buffer(request), done); });
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> reply;
  reply.body_limit(options.take ? std::numeric_limits<std::uint64_t>::max() : body_limit(options).most);
  buffer.reserve(std::size_t{1} << 16);  // Or it reads 512 bytes at a time.
  // In one go, Beast does not hold a stated length to the limit.
  steps.run([&](auto done) { http::async_read_header(stream, buffer, reply, done); });
  while (!reply.is_done()) {
    steps.run([&](auto done) { http::async_read_some(stream, buffer, reply, done); });
    if (options.take && reply.get().result_int() == 200 &&
        !options.take(std::exchange(reply.get().body(), {})))
      break;
  }
  const auto seconds = parse_integer(std::string(reply.get()[http::field::retry_after]));
  return {static_cast<int>(reply.get().result_int()), std::move(reply.get().body()),
          seconds >= 0 ? std::optional(std::min(*seconds, kDay / kSecond) * kSecond) : std::nullopt,
          parse_date(std::string(reply.get()[http::field::date])),
          std::string(reply.get()[http::field::www_authenticate])};
}

asio::ssl::context make_tls_context(const std::string& ca_file) {
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  asio::ssl::context context(asio::ssl::context::tls_client);
  context.set_verify_mode(asio::ssl::verify_peer);
  if (!ca_file.empty()) {
    context.load_verify_file(ca_file);
    return context;
  }
  context.set_default_verify_paths();
  if (const std::string bundle = find_ca_bundle(); !bundle.empty()) context.load_verify_file(bundle);
  return context;
}

asio::ssl::context& usual_tls_context() {
  static asio::ssl::context context = make_tls_context("");
  return context;
}

HttpAnswer exchange_securely(tcp::socket& socket, const Url& url, const HttpOptions& options, Steps& steps) {
  std::optional<asio::ssl::context> own;
  if (!options.ca_file.empty()) own.emplace(make_tls_context(options.ca_file));
  asio::ssl::stream<tcp::socket&> stream(socket, own ? *own : usual_tls_context());
  stream.set_verify_callback(asio::ssl::host_name_verification(url.host));
  SSL_set_tlsext_host_name(stream.native_handle(), url.host.c_str());
  steps.run([&](auto done) { stream.async_handshake(asio::ssl::stream_base::client, done); });
  return exchange(stream, request_for(url, options), options, steps);
}

}  // namespace

Result<HttpAnswer> http_request(const Url& url, const HttpOptions& options) {
  if (!options.ca_file.empty() && url.is_secure && !path_exists(options.ca_file))
    return fail("there is no file {}", printable(options.ca_file));
  const auto chosen = proxy_for(url, Environment::of_this_process());
  if (!chosen) return chosen.error();
  const std::optional<Url>& proxy = *chosen;
  const std::string way = proxy ? fmt::format(", through the proxy {}", proxy->authority()) : "";
  try {
    Steps steps(options.time_limit);
    const Url& next = proxy ? *proxy : url;
    const auto addresses =
        tcp::resolver(steps.io).resolve(next.host, next.port, tcp::resolver::numeric_service);
    tcp::socket socket(steps.io);
    steps.run([&](auto done) { asio::async_connect(socket, addresses, done); });
    if (options.check_peer) {
      const tcp::endpoint peer = socket.remote_endpoint();
      const auto agreed =
          options.check_peer({peer.address().to_string(), peer.port(), socket.local_endpoint().port()});
      if (!agreed) return agreed.error();
    }
    if (!url.is_secure) return exchange(socket, request_for(url, options, proxy), options, steps);
    if (const unsigned status = proxy ? open_tunnel(socket, url, *proxy, steps) : 200; status / 100 != 2)
      return fail("the proxy {} refused with HTTP status {}", proxy->authority(), status);
    return exchange_securely(socket, url, options, steps);
  } catch (const boost::system::system_error& error) {
    return error.code() == http::error::body_limit ? body_limit(options).refusal()
                                                   : Error{error.code().message() + way};
  }
}

Result<std::string> http_get(const Url& url, Millis time_limit) {
  auto answer = http_request(url, {time_limit});
  if (!answer) return answer.error();
  return answer->status == 200 ? Result(std::move(answer->body)) : fail("HTTP status {}", answer->status);
}

}  // namespace fw
