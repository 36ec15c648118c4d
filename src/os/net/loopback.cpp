#include "os/net/loopback.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <cstddef>
#include <string_view>

#include "core/base/text.h"
#include "os/files/files.h"
#include "os/process/clock.h"

namespace fw {
namespace {

// Empty while one of them has not been accepted: the kernel then calls it root's, whoever listens.
std::set<uid_t> owners_in(std::string_view table, int server_port, int our_port) {
  constexpr std::size_t kLocal = 1, kRemote = 2, kState = 3, kUid = 7, kInode = 9;
  constexpr std::string_view kTimeWait = "06";
  const std::string local = fmt::format(":{:04X}", server_port), remote = fmt::format(":{:04X}", our_port);
  std::set<uid_t> owners;
  for (const std::string_view line : split(table, '\n')) {
    const auto cells = words(line);
    if (cells.size() <= kInode || !cells[kLocal].ends_with(local) || !cells[kRemote].ends_with(remote) ||
        cells[kState] == kTimeWait)
      continue;
    const auto uid = parse_integer(cells[kUid]);
    if (!uid || cells[kInode] == "0") return {};
    owners.insert(static_cast<uid_t>(*uid));
  }
  return owners;
}

}  // namespace

bool is_loopback_host(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (::inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
  if (::inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return lower(host) == "localhost";
}

Result<std::set<uid_t>> owners_of_accepted(int server_port, int our_port) {
  constexpr Millis kTimeToAccept = 10 * kSecond, kPause = 5;
  for (const Millis deadline = time_since_boot() + kTimeToAccept; time_since_boot() < deadline;
       sleep_for(kPause)) {
    const auto table = read_file("/proc/net/tcp");
    if (!table) return table.error();
    auto owners = owners_in(*table + read_file("/proc/net/tcp6").value_or(""), server_port, our_port);
    if (!owners.empty()) return owners;
  }
  return fail("what listens there takes no connection");
}

}  // namespace fw
