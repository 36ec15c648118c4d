#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/result.h"
#include "core/base/time.h"
#include "os/files/fd.h"

namespace fw {

struct FileStatus {
  bool is_directory = false;
  bool is_regular = false;
  bool is_ours = false;
  std::uint64_t size = 0;
  Millis modified = 0;
};

// Follows links. Empty when there is no such file.
std::optional<FileStatus> file_status(const std::string& path);
inline bool path_exists(const std::string& path) { return file_status(path).has_value(); }
std::string folder_of(const std::string& path);
std::string link_target(const std::string& path);

// Hands a file or pipe to `take` piece by piece, and stops at its first error.
Result<void> read_chunks(const std::string& path, const std::function<Result<void>(std::string_view)>& take);
Result<std::string> read_file(const std::string& path, std::size_t limit = std::size_t{1} << 31);

// The first bytes of a file or of standard input, which stay to be read. Nothing where that cannot be done.
std::string peek_file(const std::string& path);
// Exactly `length` bytes, from `offset` on.
Result<std::string> read_range(const std::string& path, std::uint64_t offset, std::size_t length);

// Names only, sorted, without "." and "..".
Result<std::vector<std::string>> list_directory(const std::string& path);

// Only the folders in it, and no links, unsorted.
std::vector<std::string> list_subfolders(const std::string& path);

// What these create is private to its owner.
Result<void> make_directories(const std::string& path);
Result<Fd> create_new_file(const std::string& path);
// For a shared place such as /tmp: refuses a link, or a folder that someone else owns or can write.
Result<void> make_private_directory(const std::string& path);

enum class Durability { kSynced, kCacheOnly };
// Readers see the old content or the new, never a mixture. Returns the new file, open for appending.
Result<Fd> replace_file(const std::string& path, std::string_view content, Durability durability);

// The same, with the content that `fill` writes.
Result<Fd> replace_file(const std::string& path, const std::function<bool(int)>& fill, Durability durability);

// Follows no link.
Result<void> remove_tree(const std::string& path);

// Of the nearest folder above it that exists.
bool is_on_network_filesystem(const std::string& path);
bool is_same_file(const std::string& a, const std::string& b);

using WriteBytes = std::function<Result<void>(std::string_view)>;
// A file for the user, which appears whole or not at all. A device, pipe or link is written through.
Result<void> write_whole_file(const std::string& path,
                              const std::function<Result<void>(const WriteBytes&)>& produce);

}  // namespace fw
