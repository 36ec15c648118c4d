#include "os/growing_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/fd.h"

namespace fw {
namespace {

constexpr std::size_t kTailSize = 256;

std::string read_at(const Fd& file, std::uint64_t offset, std::size_t length) {
  if (length == 0) return {};
  std::string bytes(length, '\0');
  bytes.resize(std::max<ssize_t>(0, ::pread(file.get(), bytes.data(), length, static_cast<off_t>(offset))));
  return bytes;
}

// Merely opening a pipe would take the place of its real reader.
Fd open_if_regular(const std::string& path, int access, struct stat& status) {
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  Fd file(::open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  return file && ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) ? std::move(file) : Fd();
}

}  // namespace

GrowingFile& GrowingFile::skip_to_end() {
  struct stat status{};
  const Fd file = open_if_regular(path_, O_RDONLY, status);
  offset_ = file ? status.st_size : 0;
  const std::size_t length = std::min<std::uint64_t>(offset_, kTailSize);
  tail_ = read_at(file, offset_ - length, length);
  return *this;
}

GrowingFile::News GrowingFile::read(std::size_t most) {
  constexpr std::uint64_t kLongestBacklog = 8;  // In reads.
  struct stat status{};
  // Most jobs never write to the file that is made for them.
  if (frees_ && offset_ == 0 && ::stat(path_.c_str(), &status) == 0 && status.st_size == 0) return {};
  const Fd file = open_if_regular(
      path_, frees_ ? O_RDWR | (path_.starts_with("/proc/") ? 0 : O_NOFOLLOW) : O_RDONLY, status);
  if (!file) return {};
  News news{.modified = status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec / 1'000'000};
  const auto size = static_cast<std::uint64_t>(status.st_size);
  news.starts_anew = size < offset_ || read_at(file, offset_ - tail_.size(), tail_.size()) != tail_;
  if (news.starts_anew) offset_ = 0;
  news.has_skipped = size - offset_ > kLongestBacklog * most;
  if (news.has_skipped) offset_ = size - most;
  news.starts_anew |= news.has_skipped;
  if (news.starts_anew) tail_.clear();

  news.bytes = read_at(file, offset_, std::min<std::uint64_t>(size - offset_, most));
  // A network filesystem can show a file's new length before its new bytes. An event file may end in zeros.
  if (constexpr std::size_t kHole = 64;
      news.bytes.size() - (news.bytes.find_last_not_of('\0') + 1) >= kHole &&
      offset_ + news.bytes.size() == size)
    news.bytes.erase(news.bytes.find_last_not_of('\0') + 1);
  offset_ += news.bytes.size();
  tail_.append(news.bytes, news.bytes.size() - std::min(news.bytes.size(), kTailSize));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailSize));
  if (frees_ && !news.bytes.empty() && offset_ > kTailSize)
    ::fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                static_cast<off_t>(offset_ - kTailSize));
  return news;
}

}  // namespace fw
