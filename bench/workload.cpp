// A job whose use is known, for the demo, the tests and the benchmark.
//
//   workload job WORKERS MIB SECONDS   a parent and workers that share memory, plus short-lived children;
//                                      prints what it really used, as JSON
//   workload burn SECONDS              uses that much CPU time
//   workload stamp                     prints the monotonic clock
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

namespace {

constexpr std::size_t kPage = 4096;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void burn(double seconds) {
  const double until = seconds_on(CLOCK_PROCESS_CPUTIME_ID) + seconds;
  while (seconds_on(CLOCK_PROCESS_CPUTIME_ID) < until) {
    volatile int spins = 0;
    while (spins < 20000) spins = spins + 1;
  }
}

double cpu_seconds_of(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

[[noreturn]] void work(const volatile char* memory, std::size_t size, double until) {
  for (std::size_t at = 0; at < size; at += kPage) static_cast<void>(memory[at]);
  while (seconds_on(CLOCK_MONOTONIC) < until) {
    burn(0.005);
    usleep(60'000);
  }
  _exit(0);
}

int run_job(int workers, std::size_t size, double seconds) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return 1;
  std::memset(memory, 1, size);
  const double until = seconds_on(CLOCK_MONOTONIC) + seconds;
  for (int i = 0; i < workers; ++i) {
    if (fork() == 0) work(static_cast<char*>(memory), size, until);
  }
  int children = 0;
  std::string program = "/proc/self/exe", mode = "burn", length = "0.02";
  char* const arguments[] = {program.data(), mode.data(), length.data(), nullptr};
  for (pid_t child = 0; seconds_on(CLOCK_MONOTONIC) < until; ++children) {
    if (posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ) != 0) return 1;
    waitpid(child, nullptr, 0);
  }
  while (wait(nullptr) > 0) {
  }
  munmap(memory, size);  // It takes CPU time, which must be in the figure.
  std::printf("{\"cpu_seconds\": %f, \"memory_bytes\": %zu, \"children\": %d}\n",
              cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN), size, children);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "job" && argc == 5)
    return run_job(std::atoi(argv[2]), std::strtoul(argv[3], nullptr, 10) << 20, std::atof(argv[4]));
  if (mode == "burn" && argc == 3) {
    burn(std::atof(argv[2]));
    return 0;
  }
  if (mode == "stamp") return std::printf("%f\n", seconds_on(CLOCK_MONOTONIC)) < 0;
  std::fputs("usage: workload job WORKERS MIB SECONDS | burn SECONDS | stamp\n", stderr);
  return 2;
}
