#include <fcntl.h>
#include <fmt/core.h>

#include <charconv>
#include <string_view>

#include "core/base/text.h"
#include "os/files/files.h"
#include "sources/python/interpreter/elf_image.h"
#include "sources/python/interpreter/python_process.h"
#include "sources/python/interpreter/runtime.h"

namespace fw {
namespace {

// Real processes map Python once or twice.
constexpr std::size_t kSanePythonImages = 8;

bool has_python_linked_in(const std::string& program) {
  cpython::FileMemory file{Fd(::open(program.c_str(), O_RDONLY | O_CLOEXEC))};
  const auto image = cpython::ElfImage::of_file(file);
  return image && cpython::is_python(*image);
}

bool is_libpython(std::string_view name) {
  return name.starts_with("libpython3") || name.starts_with("libpython2");
}

// The path in a line of /proc/PID/maps, if the line maps a file's start.
std::string_view file_started_by(std::string_view mapping) {
  const std::size_t path = mapping.find(" /");
  const std::size_t rights = mapping.find(' ');
  constexpr std::string_view kPrivateFromStart = "p 00000000 ";
  if (path == std::string_view::npos || path < rights + 4) return {};
  return mapping.substr(rights + 4).starts_with(kPrivateFromStart) ? mapping.substr(path + 1) : "";
}

}  // namespace

std::optional<PythonProgram> find_python(pid_t pid) {
  // The link opens even if the file is deleted or in a container.
  const std::string link = fmt::format("/proc/{}/exe", pid);
  const std::string own = link_target(link);
  const bool is_linked_in = has_python_linked_in(link);
  const bool is_started_by_loader = base_name(own).starts_with("ld-");
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  PythonProgram program;
  for (const std::string_view mapping : split(maps, '\n')) {
    const std::string_view path = file_started_by(mapping);
    const std::string_view name = base_name(path);
    const bool is_python = (is_linked_in && path == own) || is_libpython(name) ||
                           (is_started_by_loader && name.starts_with("python"));
    if (!is_python || program.images.size() == kSanePythonImages) continue;
    if (program.path.empty()) program.path = path;
    std::from_chars(mapping.data(), mapping.data() + mapping.size(), program.images.emplace_back(), 16);
  }
  return program.images.empty() ? std::nullopt : std::optional(program);
}

}  // namespace fw
