#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/files/fd.h"
#include "sources/python/python_thread.h"

// Reads the stacks of a running CPython from outside. All of it is for one thread.
namespace fw {

struct RaisedException;

// Where a process may keep its interpreter's state.
struct PythonProgram {
  std::string path;                   // Of the program or libpython, as the process sees it.
  std::vector<std::uint64_t> images;  // Where that file starts. There are several if Python is mapped twice.
};

// From /proc/PID/maps and the files mapped, without touching memory. Nothing if the process is not Python. It
// can still become so: by `exec`, or in its first milliseconds, when libpython is being loaded.
std::optional<PythonProgram> find_python(pid_t pid);

enum class PythonStatus {
  kRead,
  kNotStarted,      // The interpreter is starting or ending. Try later.
  kUnknownVersion,  // For good. PythonProcess::problem says which.
  kGone,            // It ended or called `exec`. After `exec` it needs find_python and a new descriptor.
  kTorn             // The stack changed under each of several tries. Skip this sample.
};

enum class PythonThreads { kMain, kAll };

// What has been decoded of code objects, for all processes. Its size is bounded.
class CodeCache;
std::shared_ptr<CodeCache> make_code_cache();

class PythonProcess {
 public:
  // `memory` is the process's /proc/PID/mem, open for reading. Give every process the same cache.
  PythonProcess(PythonProgram program, Fd memory, std::shared_ptr<CodeCache> cache);
  PythonProcess(PythonProcess&&) noexcept;
  PythonProcess& operator=(PythonProcess&&) noexcept;
  ~PythonProcess();

  // A child of this process, without the cost of find_python. Nothing if it is no plain fork, as after
  // `exec`: `memory` is then left as it was.
  std::optional<PythonProcess> forked(Fd& memory) const;

  // On kRead, `threads` has the main thread first, and for kAll the others that have Python frames. Their
  // frames last until the next reading of ANY process that shares the cache.
  PythonStatus read(PythonThreads which, std::vector<PythonThread>& threads);

  // The exception that has ended its program, while the interpreter still holds it. See uncaught.h.
  std::vector<RaisedException> read_uncaught();

  // "3.13" or "3.14t". Empty until a reading has told.
  std::string version() const;
  // After kUnknownVersion, one sentence.
  std::string problem() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fw
