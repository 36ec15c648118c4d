#include "record/run/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

namespace fw {
namespace {

struct CommandEnd {
  Millis time = 0;
  std::optional<int> exit_code, signal;
  std::optional<double> largest_resident;
};

// The part of a message that carries one descriptor.
struct alignas(cmsghdr) Rights {
  char bytes[CMSG_SPACE(sizeof(int))] = {};
};

msghdr envelope(iovec& body, Rights* rights) {
  msghdr header{};
  header.msg_iov = &body;
  header.msg_iovlen = 1;
  header.msg_control = rights;
  header.msg_controllen = rights ? sizeof *rights : 0;
  return header;
}

Fd descriptor_in(const msghdr& header) {
  int fd = -1;
  if (const cmsghdr* part = CMSG_FIRSTHDR(&header); part && part->cmsg_len == CMSG_LEN(sizeof fd))
    std::memcpy(&fd, CMSG_DATA(part), sizeof fd);
  return Fd(fd);
}

}  // namespace

std::pair<Channel, Channel> Channel::make_pair() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return {};
  // A command may be started with its standard descriptors closed, and we must not take their place.
  const Fd first(ends[0]), second(ends[1]);
  return {Channel(Fd(::fcntl(first.get(), F_DUPFD_CLOEXEC, 3))),
          Channel(Fd(::fcntl(second.get(), F_DUPFD_CLOEXEC, 3)))};
}

bool Channel::send(std::string_view message, Millis patience, const Fd* passed) const {
  if (pollfd room{fd_.get(), POLLOUT, 0}; fd_ && patience > 0) ::poll(&room, 1, static_cast<int>(patience));
  iovec body{const_cast<char*>(message.data()), message.size()};
  Rights rights;
  const int fd = passed ? passed->get() : -1;
  const msghdr header = envelope(body, fd >= 0 ? &rights : nullptr);
  if (cmsghdr* part = CMSG_FIRSTHDR(&header)) {
    part->cmsg_len = CMSG_LEN(sizeof fd);
    part->cmsg_level = SOL_SOCKET;
    part->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(part), &fd, sizeof fd);
  }
  return ::sendmsg(fd_.get(), &header, MSG_NOSIGNAL | MSG_DONTWAIT) == std::ssize(message);
}

std::string Channel::receive(Millis timeout, Fd* passed) {
  pollfd wanted{fd_.get(), POLLIN, 0};
  if (!fd_ || ::poll(&wanted, 1, static_cast<int>(std::clamp<Millis>(timeout, 0, INT_MAX))) <= 0) return "";
  std::array<char, kMessageSize> buffer;
  iovec body{buffer.data(), buffer.size()};
  Rights rights;
  msghdr header = envelope(body, passed ? &rights : nullptr);
  const ssize_t size = ::recvmsg(fd_.get(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size > 0 && passed) *passed = descriptor_in(header);
  if (size > 0) return {buffer.data(), static_cast<std::size_t>(size)};
  // A reset only says that the other end left a message unread; its own may still be waiting.
  if (size < 0 && errno == ECONNRESET) return receive(0, passed);
  if (size == 0 || (errno != EAGAIN && errno != EINTR)) close();
  return "";
}

void Channel::send_ending(const Ending& ending) const {
  send_value(CommandEnd{ending.time, ending.exit_code, ending.signal, ending.largest_resident});
}

std::optional<Ending> Channel::receive_ending(Millis timeout) {
  const auto end = receive_value<CommandEnd>(timeout);
  return end ? std::optional(Ending{.time = end->time,
                                    .exit_code = end->exit_code,
                                    .signal = end->signal,
                                    .largest_resident = end->largest_resident})
             : std::nullopt;
}

}  // namespace fw
