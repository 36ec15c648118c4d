#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/base/time.h"
#include "core/job/job.h"
#include "os/files/fd.h"

namespace fw {

// One end of a socket between the supervisor and a helper. Nothing here raises SIGPIPE or waits
// without a limit.
class Channel {
 public:
  Channel() = default;
  // Both ends are closed if the machine has no descriptors to spare.
  static std::pair<Channel, Channel> make_pair();

  int fd() const { return fd_.get(); }
  bool is_open() const { return static_cast<bool>(fd_); }
  void close() { fd_.close(); }

  // The other end gets a copy of the descriptor `passed`, if it asks for one.
  bool send(std::string_view message, Millis patience = 0, const Fd* passed = nullptr) const;
  // One whole message. Empty after `timeout`, or when the other end is gone, which closes this one.
  std::string receive(Millis timeout, Fd* passed = nullptr);

  // Both ends are the same program, so a plain struct can be sent as it is.
  template <class T>
  bool send_value(const T& value, const Fd* passed = nullptr) const {
    static_assert(std::is_trivially_copyable_v<T>);
    return send({reinterpret_cast<const char*>(&value), sizeof value}, 0, passed);
  }

  template <class T>
  std::optional<T> receive_value(Millis timeout, Fd* passed = nullptr) {
    const std::string message = receive(timeout, passed);
    T value;
    if (message.size() != sizeof value) return std::nullopt;
    message.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  void send_ending(const Ending& ending) const;
  std::optional<Ending> receive_ending(Millis timeout);

  static constexpr std::size_t kMessageSize = 4096;

 private:
  explicit Channel(Fd fd) : fd_(std::move(fd)) {}
  Fd fd_;
};

}  // namespace fw
