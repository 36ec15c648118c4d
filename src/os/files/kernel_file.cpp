#include "os/files/kernel_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <sys/resource.h>
#include "core/base/text.h"
#include "os/files/files.h"
#include "os/files/read_tap.h"

namespace fw {
namespace {

// Past this many descriptors, files are opened for each read.
constexpr int kPlentyOpen = 8192;

std::optional<std::string_view> read_from_start(const Fd& file, std::string& buffer) {
  std::size_t size = 0;
  while (true) {
    if (size == buffer.size()) buffer.resize(std::max<std::size_t>(512, size * 2));
    const ssize_t count = ::pread(file.get(), &buffer[size], buffer.size() - size, static_cast<off_t>(size));
    if (count < 0) return std::nullopt;
    size += count;
    // The kernel hands over at least half a page at a time, so a short small read was the whole file.
    if (count == 0 || (size < buffer.size() && size < 2048)) return std::string_view(buffer.data(), size);
  }
}

}  // namespace

std::string_view KernelFile::read() {
  const bool was_open = static_cast<bool>(file_);
  std::optional<std::string_view> content;
  const auto fill = [&] {
    if (!was_open && !path_.empty()) file_ = Fd(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
    return content = file_ ? read_from_start(file_, buffer_) : std::nullopt;
  };
  if (read_tap()) {
    read_tap()->file(path_, fill);
  } else {
    fill();
  }
  if (!was_open && file_ && (file_.get() > kPlentyOpen || leaves_too_few_descriptors(file_))) file_.close();
  return content.value_or("");
}

bool leaves_too_few_descriptors(const Fd& newest) {
  constexpr rlim_t kSpare = 32;
  rlimit files{};
  return ::getrlimit(RLIMIT_NOFILE, &files) == 0 &&
         static_cast<rlim_t>(newest.get()) + std::max(kSpare, files.rlim_cur / 4) > files.rlim_cur;
}

std::string read_or_empty(const std::string& path) { return read_file(path).value_or(""); }

std::string read_word_file(const std::string& path) {
  const std::string text = read_or_empty(path);
  return std::string(trim(std::string_view(text).substr(0, text.find('\0'))));
}

}  // namespace fw
