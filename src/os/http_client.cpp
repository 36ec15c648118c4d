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
#include <optional>
#include <sstream>

#include "os/files.h"
#include "os/http_client.h"

namespace fw {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Failure = boost::system::error_code;

constexpr std::uint64_t kLargestBody = std::uint64_t{32} << 20;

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

std::string request_for(const Url& url) {
  http::request<http::empty_body> request(http::verb::get, url.target.empty() ? "/" : url.target, 11);
  request.set(http::field::host, url.authority());
  request.set(http::field::user_agent, "flopwatch");
  request.keep_alive(false);
  if (!url.credentials.empty()) {
    std::string encoded(url.credentials.size() * 2 + 4, '\0');
    encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                   reinterpret_cast<const unsigned char*>(url.credentials.data()),
                                   static_cast<int>(url.credentials.size())));
    request.set(http::field::authorization, "Basic " + encoded);
  }
  std::ostringstream text;
  text << request;
  return text.str();
}

Result<std::string> exchange(auto& stream, const Url& url, Steps& steps) {
  const std::string request = request_for(url);
  steps.run([&](auto done) { asio::async_write(stream, asio::buffer(request), done); });
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> reply;
  reply.body_limit(kLargestBody);
  steps.run([&](auto done) { http::async_read(stream, buffer, reply, done); });
  if (reply.get().result() != http::status::ok) return fail("HTTP status {}", reply.get().result_int());
  return std::move(reply.get().body());
}

// The program is copied between distributions, so OpenSSL's built-in place may not exist.
asio::ssl::context make_tls_context() {
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  asio::ssl::context context(asio::ssl::context::tls_client);
  context.set_verify_mode(asio::ssl::verify_peer);
  context.set_default_verify_paths();
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::getenv("SSL_CERT_FILE") || !path_exists(bundle)) continue;
    context.load_verify_file(bundle);
    break;
  }
  return context;
}

Result<std::string> exchange_securely(tcp::socket& socket, const Url& url, Steps& steps) {
  static asio::ssl::context context = make_tls_context();
  asio::ssl::stream<tcp::socket&> stream(socket, context);
  stream.set_verify_callback(asio::ssl::host_name_verification(url.host));
  SSL_set_tlsext_host_name(stream.native_handle(), url.host.c_str());
  steps.run([&](auto done) { stream.async_handshake(asio::ssl::stream_base::client, done); });
  return exchange(stream, url, steps);
}

}  // namespace

Result<std::string> http_get(const Url& url, Millis time_limit) {
  try {
    Steps steps(time_limit);
    const auto addresses =
        tcp::resolver(steps.io).resolve(url.host, url.port, tcp::resolver::numeric_service);
    tcp::socket socket(steps.io);
    steps.run([&](auto done) { asio::async_connect(socket, addresses, done); });
    return url.is_secure ? exchange_securely(socket, url, steps) : exchange(socket, url, steps);
  } catch (const boost::system::system_error& error) {
    return Error{error.code().message()};
  }
}

}  // namespace fw
