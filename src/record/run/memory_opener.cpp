#include "record/run/memory_opener.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <new>
#include <system_error>
#include <thread>
#include <utility>

#include "sources/host/processes/ancestry.h"
#include "sources/python/memory_access.h"

namespace fw {
namespace {

struct OpenRequest {
  std::uint32_t serial = 0;
  pid_t pid = 0;
};

struct OpenReply {
  std::uint32_t serial = 0;
  int error = 0;
};

void answer_request(const Channel& recorder, const OpenRequest& request) {
  // The folder stays with this process, whoever gets its id meanwhile.
  const Fd folder(::open(fmt::format("/proc/{}", request.pid).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder || !descends_from(request.pid, ::getpid())) {
    recorder.send_value(OpenReply{request.serial, ESRCH});
    return;
  }
  const Fd memory(::openat(folder.get(), "mem", O_RDONLY | O_CLOEXEC));
  recorder.send_value(OpenReply{request.serial, memory ? 0 : errno}, &memory);
}

}  // namespace

void serve_as_opener(Channel recorder) {
  try {
    std::thread([recorder = std::move(recorder)]() mutable {
      try {
        while (recorder.is_open()) {
          if (const auto request = recorder.receive_value<OpenRequest>(kForever))
            answer_request(recorder, *request);
        }
      } catch (const std::bad_alloc&) {
        recorder.close();
      }
    }).detach();
  } catch (const std::system_error&) {
    return;  // The channel closes, which tells the recorder.
  }
}

OpenMemory open_through(Channel& supervisor) {
  return [&supervisor, serial = std::uint32_t{0}](pid_t pid) mutable -> Result<Fd> {
    constexpr Millis kPatience = 400;
    Fd memory;
    if (supervisor.send_value(OpenRequest{++serial, pid})) {
      while (const auto reply = supervisor.receive_value<OpenReply>(kPatience, &memory)) {
        if (reply->serial != serial) continue;  // It answers a request that we gave up on.
        if (!memory) return memory_error(reply->error);
        return memory;
      }
    }
    if (supervisor.is_open()) return absent("the supervisor has not answered");
    return fail("A limit on processes, files or memory left flopwatch no room to open the job's memory.");
  };
}

}  // namespace fw
