#include "sources/python/memory_access.h"

#include <fcntl.h>
#include <linux/capability.h>

#include <cerrno>
#include <cstring>

#include "core/base/text.h"
#include "formats/kernel/proc.h"
#include "os/files/kernel_file.h"

namespace fw {
namespace {

bool may_trace_any_process() {
  const std::string status = read_or_empty("/proc/self/status");
  return (parse_integer(text_field(status, "CapEff").value_or(""), 16).value_or(0) >> CAP_SYS_PTRACE & 1) !=
         0;
}

}  // namespace

std::optional<std::string> yama_refusal(const std::string& host_root, bool is_ancestor) {
  const auto scope =
      parse_integer(read_word_file(host_root + "/proc/sys/kernel/yama/ptrace_scope")).value_or(0);
  if (scope == 0 || (scope == 1 && is_ancestor) || (scope <= 2 && may_trace_any_process()))
    return std::nullopt;
  if (scope == 1)
    return "This machine lets you read the stacks only of a job that flopwatch run has started "
           "(kernel.yama.ptrace_scope is 1).";
  return fmt::format("This machine lets {} read a program's stacks (kernel.yama.ptrace_scope is {}).",
                     scope == 2 ? "only root" : "nobody", scope);
}

Error memory_error(int cause) {
  if (cause != EACCES && cause != EPERM) return absent("{}", std::strerror(cause));
  return fail("The kernel did not let flopwatch read the memory of a Python process ({}).",
              std::strerror(cause));
}

Result<Fd> open_memory(pid_t pid) {
  Fd memory(::open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC));
  if (!memory) return memory_error(errno);
  return memory;
}

}  // namespace fw
