#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/time.h"

namespace fw {

// A regular file that another process appends to. It is opened anew for each look, which is also what makes a
// network filesystem show new bytes.
class GrowingFile {
 public:
  // With `frees_what_is_read`, the file is ours alone, and takes no more room than its unread part.
  explicit GrowingFile(std::string path, bool frees_what_is_read = false)
      : path_(std::move(path)), frees_(frees_what_is_read) {}

  // Passes over what it holds now.
  GrowingFile& skip_to_end();

  struct News {
    std::string bytes;
    Millis modified = 0;
    bool starts_anew = false;  // It was replaced or cut, or grew so fast that some was passed over.
    bool has_skipped = false;
  };
  News read(std::size_t most);

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  bool frees_;
  std::uint64_t offset_ = 0;
  std::string tail_;  // The last bytes read. If they are no longer there, the file was written anew.
};

}  // namespace fw
