#include "formats/text/line_reader.h"

#include <algorithm>
#include <utility>

#include "core/text.h"

namespace fw {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kSniffedBytes = 6;
constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

const char* unsupported_container(std::string_view start) {
  if (start.starts_with("PK\x03\x04")) return "a zip archive or spreadsheet";
  if (start.starts_with("\x28\xb5\x2f\xfd")) return "compressed with zstd";
  if (start.starts_with("\xfd\x37zXZ")) return "compressed with xz";
  if (start.starts_with("BZh") && start.ends_with("1A")) return "compressed with bzip2";
  if (start.starts_with("\177ELF")) return "a program";
  return nullptr;
}

// A stretch at a time, so that a file with only one kind of ending is not searched to its end for each line.
std::size_t line_length(std::string_view text) {
  constexpr std::size_t kStretch = 512;
  for (std::size_t from = 0; from < text.size(); from += kStretch) {
    const std::string_view stretch = text.substr(from, kStretch);
    const std::size_t newline = stretch.find('\n'),
                      end = std::min(newline, stretch.substr(0, newline).find('\r'));
    if (end != std::string_view::npos) return from + end;
  }
  return text.size();
}

void append_utf8(std::string& out, std::uint32_t code) {
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::uint32_t kLead[] = {0x00, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLead[more] | code >> (6 * more));
  for (int shift = 6 * (more - 1); shift >= 0; shift -= 6)
    out += static_cast<char>(0x80 | (code >> shift & 0x3f));
}

}  // namespace

Result<void> LineReader::feed(std::string_view bytes) {
  if (!started_) {
    first_bytes_ += bytes;
    return start(false);
  }
  if (gunzip_) return gunzip_->feed(bytes, [this](std::string_view inflated) { return decode(inflated); });
  return decode(bytes);
}

Result<void> LineReader::start(bool at_end) {
  if (started_ || (first_bytes_.size() < kSniffedBytes && !at_end)) return {};
  if (const char* container =
          unsupported_container(std::string_view(first_bytes_).substr(0, kSniffedBytes))) {
    return fail("this file is {}; flopwatch reads text and CSV, plain or gzipped", container);
  }
  started_ = true;
  if (first_bytes_.starts_with("\x1f\x8b")) gunzip_.emplace();
  return feed(std::exchange(first_bytes_, {}));
}

Result<void> LineReader::finish() {
  if (auto begun = start(true); !begun) return begun;
  if (auto decoded = decode("", true); !decoded) return decoded;
  if (partial_line_.empty()) return {};
  constexpr std::uint64_t kWriterBuffer = 4096;
  return emit(partial_line_,
              gzip_was_cut() || text_bytes_ % kWriterBuffer == 0 ? Line::End::kCut : Line::End::kFileEnd);
}

Result<void> LineReader::decode(std::string_view bytes, bool at_end) {
  text_bytes_ += bytes.size();
  if (text_bytes_ > kLargestText)
    return fail("the text is larger than the limit of {} GiB", kLargestText >> 30);
  if (encoding_ == Encoding::kUtf8) return split_lines(bytes);
  if (encoding_ != Encoding::kUndecided) return split_lines(from_utf16(bytes));

  undecoded_ += bytes;
  if (undecoded_.size() < 4 && !at_end) return {};
  const std::string head = std::exchange(undecoded_, {});
  const auto nul_pattern = [&](std::size_t nul) {
    return head.size() >= 4 && !head[nul] && !head[nul + 2] && head[1 - nul] && head[3 - nul];
  };
  encoding_ = head.starts_with("\xff\xfe"sv) || nul_pattern(1)   ? Encoding::kUtf16Little
              : head.starts_with("\xfe\xff"sv) || nul_pattern(0) ? Encoding::kUtf16Big
                                                                 : Encoding::kUtf8;
  return split_lines(encoding_ == Encoding::kUtf8 ? head : from_utf16(head));
}

std::string LineReader::from_utf16(std::string_view bytes) {
  undecoded_ += bytes;
  const std::size_t high = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  const auto unit_at = [&](std::size_t at) -> std::uint32_t {
    return static_cast<unsigned char>(undecoded_[at + high]) << 8 |
           static_cast<unsigned char>(undecoded_[at + 1 - high]);
  };
  std::string out;
  std::size_t at = 0;
  for (; at + 2 <= undecoded_.size(); at += 2) {
    std::uint32_t code = unit_at(at);
    if ((code & 0xfc00) == 0xd800) {
      if (at + 4 > undecoded_.size()) break;
      if ((unit_at(at + 2) & 0xfc00) == 0xdc00) {
        at += 2;
        code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(at) & 0x3ff));
      }
    }
    append_utf8(out, code);
  }
  undecoded_.erase(0, at);
  return out;
}

Result<void> LineReader::split_lines(std::string_view text) {
  const bool has_returns = contains(text, "\r");
  while (!text.empty()) {
    if (std::exchange(after_carriage_return_, false) && text[0] == '\n') text.remove_prefix(1);
    if (partial_line_.empty()) {
      const std::size_t nuls = std::min(text.find_first_not_of('\0'), text.size());
      text.remove_prefix(nuls);
      nul_run_ += nuls;
      if (nul_run_ > kLongestNulRun)
        return fail("more than {} MiB of NUL bytes in a row", kLongestNulRun >> 20);
    }
    const std::size_t length = has_returns ? line_length(text) : std::min(text.find('\n'), text.size());
    std::string_view line = text.substr(0, length);
    if (!partial_line_.empty() || length == text.size()) {
      // One NUL is enough to mark a line as damaged, however long the hole is.
      if (partial_line_.ends_with('\0') && line.find_first_not_of('\0') == std::string_view::npos) {
        nul_run_ += std::exchange(line, {}).size();
      }
      line = partial_line_.append(line);
    }
    if (nul_run_ > kLongestNulRun || (line.size() > kLongestLine && long_lines_ == LongLines::kRefused))
      return too_long();
    if (line.size() > kLongestLine) {
      if (auto taken = take_({line, lines_ + 1, Line::End::kGoesOn}); !taken) return taken;
      partial_line_.clear();
      line = {};
    }
    if (length == text.size()) break;
    after_carriage_return_ = text[length] == '\r';
    text.remove_prefix(length + 1);
    if (auto taken = emit(line, Line::End::kNewline); !taken) return taken;
    partial_line_.clear();
  }
  return {};
}

Result<void> LineReader::emit(std::string_view text, Line::End end) {
  if (text.starts_with(kUtf8Mark)) text.remove_prefix(kUtf8Mark.size());  // Also where files were joined.
  nul_run_ = 0;
  auto taken = take_({text, lines_ + 1, end});
  if (taken) ++lines_;
  return taken;
}

Result<std::string> decode_text(std::string_view bytes, std::size_t largest) {
  std::string text;
  LineReader lines([&](const Line& line) -> Result<void> {
    text.append(line.text).append("\n");
    return text.size() > largest ? Result<void>(fail("the file is larger than {} MiB", largest >> 20))
                                 : Result<void>();
  });
  auto read = lines.feed(bytes);
  if (read) read = lines.finish();
  if (!read) return fail("line {}: {}", lines.line_number(), read.error().message);
  return text;
}

}  // namespace fw
