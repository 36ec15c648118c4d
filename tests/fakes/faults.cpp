// Preloaded, it makes a file system or a clock misbehave.
//   FAULT_UNDER, FAULT_CALL, FAULT_ERRNO   that call of a process on a file under that path fails
//   FAULT_LASTS                            and so do all later ones
//   FAULT_MARK                             a file that is made when one has
//   FAULT_CLOCK                            a file with seconds to add to the wall clock
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

int open_plainly(const char* path, int flags) {
  return static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, flags, 0600));
}

bool fails(const char* path) {
  static std::atomic<long> calls;
  const char* under = std::getenv("FAULT_UNDER");
  if (!under || std::strncmp(path, under, std::strlen(under)) != 0) return false;
  const long call = ++calls, wanted = std::atol(std::getenv("FAULT_CALL"));
  if (call < wanted || (call > wanted && !std::getenv("FAULT_LASTS"))) return false;
  ::close(open_plainly(std::getenv("FAULT_MARK"), O_WRONLY | O_CREAT));
  errno = std::atoi(std::getenv("FAULT_ERRNO"));
  return true;
}

bool fails(int file) {
  char link[32], path[4096] = {};
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return ::readlink(link, path, sizeof path - 1) > 0 && fails(path);
}

template <class Result, class Subject, class... Rest>
Result unless_it_fails(const char* name, Subject subject, Rest... rest) {
  // A full disk can still be read.
  const char* cause = std::getenv("FAULT_ERRNO");
  const bool is_spared = cause && std::atoi(cause) == ENOSPC && std::strstr(name, "read");
  return !is_spared && fails(subject)
             ? -1
             : reinterpret_cast<Result (*)(Subject, Rest...)>(::dlsym(RTLD_NEXT, name))(subject, rest...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names.
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  return unless_it_fails<int>("open", path, flags, mode);
}
int mkdir(const char* path, mode_t mode) { return unless_it_fails<int>("mkdir", path, mode); }
int rename(const char* from, const char* to) { return unless_it_fails<int>("rename", from, to); }
int fsync(int file) { return unless_it_fails<int>("fsync", file); }
ssize_t read(int file, void* to, size_t size) { return unless_it_fails<ssize_t>("read", file, to, size); }
ssize_t pread(int file, void* to, size_t size, off_t at) {
  return unless_it_fails<ssize_t>("pread", file, to, size, at);
}
ssize_t write(int file, const void* from, size_t size) {
  return unless_it_fails<ssize_t>("write", file, from, size);
}

int clock_gettime(clockid_t clock, timespec* time) {
  const auto status = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  if (const char* path = std::getenv("FAULT_CLOCK"); path && clock == CLOCK_REALTIME) {
    char seconds[32] = {};
    const int file = open_plainly(path, O_RDONLY);
    ::syscall(SYS_read, file, seconds, sizeof seconds - 1);
    ::close(file);
    time->tv_sec += std::atol(seconds);
  }
  return status;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
