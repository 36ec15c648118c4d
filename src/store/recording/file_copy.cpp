#include "store/recording/file_copy.h"

#include <algorithm>
#include <string_view>

#include "os/files/fd.h"
#include "os/files/files.h"

namespace fw {

bool copy_except(const std::string& path, std::uint64_t length, std::span<const ByteRange> holes,
                 int target) {
  constexpr std::uint64_t kPiece = 1 << 18;
  std::uint64_t offset = 0;
  for (std::size_t i = 0; i <= holes.size(); ++i) {
    const ByteRange hole = i < holes.size() ? holes[i] : ByteRange{length, 0};
    for (; offset < hole.offset; offset += kPiece) {
      const auto piece = read_range(path, offset, std::min(kPiece, hole.offset - offset));
      if (!piece) return false;
      if (std::string_view bytes = *piece; !write_all(target, bytes)) return false;
    }
    offset = hole.offset + hole.size;
  }
  return true;
}

}  // namespace fw
