#include "os/net/http_server.h"

// Beast only parses here. Its streams would triple the time to compile.

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "core/base/abandon.h"
#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/files/fd.h"
#include "os/net/lanes.h"

namespace fw {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Failure = boost::system::error_code;
using std::chrono::seconds;

constexpr std::size_t kPiece = 1 << 18, kTurnedAwayAtOnce = 100;
constexpr seconds kRequestTime{5}, kIdleTime{120}, kTimeForAPiece{30}, kLinger{1};
constexpr std::chrono::milliseconds kBetweenLooks{200};

// Each slow answer may hold much memory.
std::size_t lane_width() { return std::clamp(std::thread::hardware_concurrency() / 2, 2U, 4U); }

}  // namespace

struct HttpServer::State {
  std::size_t connections = 0, waiting = 0;
  const Handler* handler = nullptr;
  std::optional<asio::ssl::context> tls;
  asio::io_context io{1};
  tcp::acceptor acceptor{io};
  asio::steady_timer pause{io};
  asio::signal_set signals{io, SIGINT, SIGTERM};
  Lanes lanes{lane_width(), [this](Lanes::Task task) { asio::post(lane_workers, std::move(task)); }};
  asio::thread_pool workers, lane_workers;

  explicit State(const ListenOptions& options)
      : workers(options.threads), lane_workers(options.lanes * lane_width()) {}
};

namespace {

HttpReply refusal(int status, std::string_view why) {
  HttpReply reply{status,
                  {{"Content-Type", "application/json"}},
                  std::make_shared<std::string>(fmt::format("{{\"schema\":1,\"error\":\"{}\"}}\n", why))};
  if (status == 503) reply.headers.emplace_back("Retry-After", "1");
  return reply;
}

HttpReply busy(const Limit& limit) { return refusal(503, "the server is busy: " + limit.refusal().message); }

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(HttpServer::State& server, tcp::socket socket)
      : server_(server), socket_(std::move(socket)), timer_(server.io) {
    is_surplus_ = ++server_.connections > limit::kConnections.most;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { --server_.connections; }

  void start() {
    Failure ignored;
    peer_ = socket_.remote_endpoint(ignored).address().to_string();
    if (peer_.starts_with("::ffff:")) peer_.erase(0, std::string_view("::ffff:").size());
    ignored = socket_.set_option(tcp::no_delay(true), ignored);
    if (!server_.tls) return await_request();
    close_after(kRequestTime);
    tls_.emplace(socket_, *server_.tls)
        .async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](const Failure& failure) {
          if (!failure) self->await_request();
        });
  }

 private:
  using Step = void (Connection::*)(std::size_t);

  // One type for every step, so that the TLS stream's templates are made once.
  struct Then {
    std::shared_ptr<Connection> self;
    Step step;
    void operator()(const Failure& failure, std::size_t size) const {
      if (!failure) ((*self).*step)(size);
    }
  };

  void close_after(seconds time) {
    timer_.expires_after(time);
    timer_.async_wait([weak = weak_from_this()](const Failure& cancelled) {
      const auto self = weak.lock();
      if (Failure ignored; self && !cancelled && self->timer_.expiry() <= std::chrono::steady_clock::now())
        ignored = self->socket_.close(ignored);
    });
  }

  void read(Step step = &Connection::on_bytes) {
    if (tls_) return tls_->async_read_some(asio::buffer(buffer_), Then{shared_from_this(), step});
    socket_.async_read_some(asio::buffer(buffer_), Then{shared_from_this(), step});
  }

  void await_request() {
    if (is_surplus_) return send(busy(limit::kConnections));
    close_after(received_.empty() ? kIdleTime : kRequestTime);
    parse();
  }

  void on_bytes(std::size_t size) {
    if (received_.empty()) close_after(kRequestTime);  // For all of it, however it trickles in.
    received_.append(buffer_.data(), size);
    parse();
  }

  void parse() {
    http::request_parser<http::empty_body> parser;
    parser.header_limit(limit::kRequest.most);
    Failure failure = http::error::need_more;
    const std::size_t used = received_.empty() ? 0 : parser.put(asio::buffer(received_), failure);
    keeps_alive_ = wants_no_body_ = false;
    if (failure == http::error::header_limit || (failure && received_.size() > limit::kRequest.most))
      return send(refusal(431, limit::kRequest.refusal().message));
    if (failure == http::error::need_more) return read();
    if (failure == http::error::body_limit || (!failure && !parser.is_done()))
      return send(refusal(413, "a request may have no body"));
    if (failure) return send(refusal(400, "this is no HTTP request"));
    if (server_.waiting >= limit::kWaitingRequests.most) return send(busy(limit::kWaitingRequests));
    received_.erase(0, used);

    const auto& message = parser.get();
    HttpRequest request{std::string(message.method_string()), std::string(message.target()), {}, peer_};
    for (const auto& field : message) {
      const auto [known, is_new] = request.headers.try_emplace(lower(std::string(field.name_string())));
      known->second += (is_new ? "" : ", ") + std::string(field.value());
    }
    keeps_alive_ = parser.keep_alive() && message.version() >= 11;
    wants_no_body_ = request.method == "HEAD";
    answer(std::move(request));
  }

  void answer(HttpRequest request) {
    ++server_.waiting;
    is_waiting_ = true;
    request.abandoned = abandon_.get_token();
    watch_for_leaving();
    asio::post(server_.workers, task_of([&handler = *server_.handler, request = std::move(request)] {
                 return handler(request);
               }));
  }

  // It looks now and then, so a client that only closes its sending side still gets a quick answer.
  void watch_for_leaving() {
    timer_.expires_after(kBetweenLooks);
    timer_.async_wait([self = shared_from_this()](const Failure& cancelled) {
      if (cancelled || !self->is_waiting_) return;
      pollfd client{self->socket_.native_handle(), POLLRDHUP, 0};
      if (::poll(&client, 1, 0) <= 0) return self->watch_for_leaving();
      self->abandon_.request_stop();
      self->keeps_alive_ = false;
      self->send(refusal(400, "the client closed the connection before its answer was ready"));
    });
  }

  // The task hands the connection back, since only its own thread may destroy it.
  Lanes::Task task_of(std::function<HttpReply()> work) {
    return [self = shared_from_this(), work = std::move(work)]() mutable {
      HttpReply reply = self->unless_abandoned(work);
      asio::io_context& io = self->server_.io;
      asio::post(io, [connection = std::move(self), done = std::move(reply)] { connection->on_reply(done); });
    };
  }

  HttpReply unless_abandoned(const std::function<HttpReply()>& work) const {
    try {
      return abandon_.stop_requested() ? HttpReply{} : work();
    } catch (const Abandoned&) {
      return {};
    } catch (const std::exception&) {
      return refusal(500, "the server failed, probably for lack of memory");
    }
  }

  void on_reply(const HttpReply& reply) {
    if (reply.later) return server_.lanes.add(reply.lane, task_of(reply.later));
    --server_.waiting;
    is_waiting_ = false;
    if (!abandon_.stop_requested()) send(reply);
  }

  void send(const HttpReply& reply) {
    head_ = fmt::format("HTTP/1.1 {} {}\r\nContent-Length: {}\r\n{}", reply.status,
                        std::string(http::obsolete_reason(static_cast<http::status>(reply.status))),
                        reply.body ? reply.body->size() : 0, keeps_alive_ ? "" : "Connection: close\r\n");
    for (const auto& [name, value] : reply.headers)
      head_ += fmt::format("{}: {}\r\n", name, printable(value));
    head_ += "\r\n";
    body_ = reply.body;
    unsent_ = body_ && !wants_no_body_ ? std::string_view(*body_) : std::string_view();
    write_piece();
  }

  void write_piece() {
    close_after(kTimeForAPiece);
    const std::string_view piece = unsent_.substr(0, kPiece);
    unsent_.remove_prefix(piece.size());
    const std::array buffers = {asio::const_buffer(head_.data(), head_.size()),
                                asio::const_buffer(piece.data(), piece.size())};
    if (tls_) return asio::async_write(*tls_, buffers, Then{shared_from_this(), &Connection::on_written});
    asio::async_write(socket_, buffers, Then{shared_from_this(), &Connection::on_written});
  }

  void on_written(std::size_t /*size*/) {
    head_.clear();
    if (!unsent_.empty()) return write_piece();
    body_.reset();
    if (keeps_alive_) return await_request();
    // Closing with bytes unread would reset the connection before the client has read why.
    Failure ignored;
    ignored = socket_.shutdown(tcp::socket::shutdown_send, ignored);
    close_after(kLinger);
    discard(0);
  }

  void discard(std::size_t /*size*/) { read(&Connection::discard); }

  HttpServer::State& server_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  std::array<char, 4096> buffer_{};
  std::string peer_, received_, head_;
  std::shared_ptr<const std::string> body_;
  std::string_view unsent_;
  std::stop_source abandon_;
  bool keeps_alive_ = false, wants_no_body_ = false, is_surplus_ = false, is_waiting_ = false;
};

void accept_next(HttpServer::State& server) {
  server.acceptor.async_accept([&server](const Failure& failure, tcp::socket socket) {
    if (!failure) std::make_shared<Connection>(server, std::move(socket))->start();
    // Out of descriptors, it would fail again at once. Those that are being turned away hold some too.
    const bool must_pause = failure || server.connections > limit::kConnections.most + kTurnedAwayAtOnce;
    server.pause.expires_after(std::chrono::milliseconds(must_pause ? 50 : 0));
    server.pause.async_wait([&server](const Failure& /*cancelled*/) { accept_next(server); });
  });
}

}  // namespace

Result<HttpServer> HttpServer::listen(const ListenOptions& options) {
  HttpServer server;
  server.state_ = std::make_shared<State>(options);
  State& state = *server.state_;
  std::string action =
      fmt::format("use the certificate {} and the key {}", options.tls_certificate, options.tls_key);
  try {
    if (!options.tls_certificate.empty()) {
      OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
      SSL_CTX_set_min_proto_version(state.tls.emplace(asio::ssl::context::tls_server).native_handle(),
                                    TLS1_2_VERSION);
      state.tls->use_certificate_chain_file(options.tls_certificate);
      state.tls->use_private_key_file(options.tls_key, asio::ssl::context::pem);
    }
    action = fmt::format("listen on {} port {}", options.host, options.port);
    const tcp::endpoint address =
        *tcp::resolver(state.io)
             .resolve(options.host, options.port, tcp::resolver::numeric_service | tcp::resolver::passive)
             .begin();
    state.acceptor = tcp::acceptor(state.io, address);
  } catch (const boost::system::system_error& error) {
    return fail("cannot {}: {}", printable(action), error.code().message());
  }
  return server;
}

int HttpServer::port() const { return state_->acceptor.local_endpoint().port(); }

bool HttpServer::is_on_loopback() const { return state_->acceptor.local_endpoint().address().is_loopback(); }

void HttpServer::run(const Handler& handler) {
  raise_descriptor_limit();
  state_->handler = &handler;
  state_->signals.async_wait([this](const Failure& /*cancelled*/, int /*signal*/) { state_->io.stop(); });
  accept_next(*state_);
  state_->io.run();
  state_->signals.clear();  // A second one need not wait for the answers in hand.
  for (asio::thread_pool* pool : {&state_->workers, &state_->lane_workers}) pool->stop();
  for (asio::thread_pool* pool : {&state_->workers, &state_->lane_workers}) pool->join();
}

}  // namespace fw
