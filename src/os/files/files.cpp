#include "os/files/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include <sys/vfs.h>
#include <filesystem>
#include "core/base/text.h"
#include "os/files/leftovers.h"
#include "os/files/pending_file.h"
#include "os/files/read_tap.h"

namespace fw {
namespace {

Result<std::string> read_whole(const std::string& path, std::size_t limit) {
  std::string content;
  const auto read = read_chunks(path, [&](std::string_view chunk) -> Result<void> {
    // Only a file of several chunks is worth asking for its size.
    if (!content.empty() && content.size() + chunk.size() > content.capacity())
      content.reserve(std::min<std::uint64_t>(limit, file_status(path).value_or(FileStatus{}).size));
    if (content.size() + chunk.size() > limit)
      return fail("{} is larger than {} bytes", printable(path), limit);
    content += chunk;
    return {};
  });
  if (!read) return read.error();
  return content;
}

}  // namespace

std::optional<FileStatus> file_status(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  if (read_tap()) read_tap()->found(path, S_ISDIR(status.st_mode));
  return FileStatus{S_ISDIR(status.st_mode), S_ISREG(status.st_mode), status.st_uid == geteuid(),
                    static_cast<std::uint64_t>(status.st_size),
                    status.st_mtim.tv_sec * kSecond + status.st_mtim.tv_nsec / 1'000'000};
}

std::string folder_of(const std::string& path) {
  return contains(path, "/") ? path.substr(0, std::max<std::size_t>(1, path.rfind('/'))) : ".";
}

std::string link_target(const std::string& path) {
  std::array<char, 4096> target{};
  const ssize_t length = ::readlink(path.c_str(), target.data(), target.size());
  return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

Result<void> read_chunks(const std::string& path, const std::function<Result<void>(std::string_view)>& take) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error("read", path);
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_error("read", path);
    if (count == 0) return {};
    if (auto taken = take({buffer.data(), static_cast<std::size_t>(count)}); !taken) return taken;
  }
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  if (!read_tap()) return read_whole(path, limit);
  Result<std::string> content = std::string();
  read_tap()->file(path, [&] {
    content = read_whole(path, limit);
    return content ? std::optional<std::string_view>(*content) : std::nullopt;
  });
  return content;
}

Result<std::string> read_range(const std::string& path, std::uint64_t offset, std::size_t length) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error("read", path);
  std::string bytes(length, '\0');
  for (std::size_t have = 0; have < length;) {
    const ssize_t count = ::pread(file.get(), &bytes[have], length - have, static_cast<off_t>(offset + have));
    if (count < 0) return system_error("read", path);
    if (count == 0) return fail("{} is shorter than expected", printable(path));
    have += count;
  }
  return bytes;
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
  if (!directory) return system_error("list", path);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(directory.get())) {
    if (!is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
  }
  std::sort(names.begin(), names.end());
  if (read_tap()) read_tap()->folder(path, names);
  return names;
}

Result<void> make_directories(const std::string& path) {
  const auto made = [&] { return ::mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST; };
  if (made()) return {};
  const std::size_t slash = path.rfind('/');
  if (errno == ENOENT && slash != std::string::npos && slash > 0) {
    if (auto parent = make_directories(path.substr(0, slash)); !parent) return parent;
    if (made()) return {};
  }
  return system_error("create", path);
}

Result<Fd> create_new_file(const std::string& path) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return system_error("create", path);
  return file;
}

Result<void> make_private_directory(const std::string& path) {
  struct stat status{};
  if (::mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) return system_error("create", path);
  if (::lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return fail("{} is not a private folder", printable(path));
  }
  return {};
}

Result<Fd> replace_file(const std::string& path, std::string_view content, Durability durability) {
  return replace_file(path, [&](int file) { return write_all(file, content); }, durability);
}

Result<Fd> replace_file(const std::string& path, const std::function<bool(int)>& fill,
                        Durability durability) {
  PendingFile pending(path);
  const bool synced = durability == Durability::kSynced;
  if (pending.fd() < 0 || !fill(pending.fd()) || (synced && ::fsync(pending.fd()) != 0))
    return system_error("write", path);
  auto file = pending.put_in_place();
  if (!file) return file;
  if (synced) {
    // Later appends go to the new file, so its name must survive a power cut too.
    const Fd folder(::open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder) ::fsync(folder.get());
  }
  return file;
}

Result<void> remove_tree(const std::string& path) {
  std::error_code failure;
  std::filesystem::remove_all(path, failure);
  return failure ? Result<void>(fail("cannot remove {}: {}", printable(path), failure.message()))
                 : Result<void>();
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code no_such_file;
  return std::filesystem::equivalent(a, b, no_such_file);
}

Result<void> write_whole_file(const std::string& path,
                              const std::function<Result<void>(const WriteBytes&)>& produce) {
  const auto fill = [&](int file) {
    return file < 0 ? Result<void>(system_error("write", path)) : produce([&](std::string_view bytes) {
      return write_all(file, bytes) ? Result<void>() : system_error("write", path);
    });
  };
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    return fill(Fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR)).get());
  PendingFile pending(path);
  std::optional<CleanupProcess> cleanup;
  if (!pending.temporary_name().empty()) {
    cleanup.emplace(pending.temporary_name());
    remove_abandoned(folder_of(path), fmt::format("{}.", base_name(path)), ".tmp");
  }
  if (auto filled = fill(pending.fd()); !filled) return filled;
  if (::fsync(pending.fd()) != 0) return system_error("write", path);
  const auto placed = pending.put_in_place();
  return placed ? Result<void>() : placed.error();
}

std::string peek_file(const std::string& path) {
  constexpr std::size_t kPeeked = 1 << 16;
  // A named pipe would lose its writer when we close it.
  const bool is_inherited = path == "/dev/stdin" || path.starts_with("/dev/fd/");
  if (!is_inherited && !file_status(path).value_or(FileStatus{}).is_regular) return "";
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(kPeeked, '\0');
  ssize_t count = ::pread(file.get(), bytes.data(), kPeeked, 0);
  if (int ends[2] = {-1, -1}; count < 0 && errno == ESPIPE && ::pipe2(ends, O_CLOEXEC) == 0) {
    const Fd copy(ends[0]), copys_end(ends[1]);
    ::fcntl(file.get(), F_SETFL, 0);
    count =
        ::tee(file.get(), copys_end.get(), kPeeked, 0) > 0 ? ::read(copy.get(), bytes.data(), kPeeked) : 0;
  }
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

bool is_on_network_filesystem(const std::string& path) {
  // NFS, Lustre, GPFS, CephFS, BeeGFS, CIFS, SMB2, PanFS and WekaFS.
  constexpr std::uint32_t kTypes[] = {0x6969,     0x0bd00bd0, 0x47504653, 0x00c36400, 0x19830326,
                                      0xff534d42, 0xfe534d42, 0xaad7aaea, 0x18031977};
  struct statfs system{};
  if (::statfs(path.c_str(), &system) == 0)
    return std::count(std::begin(kTypes), std::end(kTypes), static_cast<std::uint32_t>(system.f_type)) > 0;
  return path.rfind('/') != std::string::npos && is_on_network_filesystem(path.substr(0, path.rfind('/')));
}

std::vector<std::string> list_subfolders(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(path.c_str()), ::closedir);
  std::vector<std::string> names;
  while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
    if (entry->d_type == DT_DIR && !is_one_of(entry->d_name, {".", ".."})) names.emplace_back(entry->d_name);
  }
  return names;
}

}  // namespace fw
