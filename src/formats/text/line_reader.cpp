#include "formats/text/line_reader.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/limits/tables.h"

namespace fw {
namespace {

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

}  // namespace

Error LineReader::too_long() { return limit::kLineLength.refusal(); }

Result<void> LineReader::feed(std::string_view bytes) {
  if (!started_) {
    first_bytes_ += bytes;
    return start(/*at_end=*/false);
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
  if (auto begun = start(/*at_end=*/true); !begun) return begun;
  if (auto decoded = decode("", /*at_end=*/true); !decoded) return decoded;
  if (partial_line_.empty()) return {};
  constexpr std::uint64_t kWriterBuffer = 4096;
  return emit(partial_line_,
              gzip_was_cut() || text_bytes_ % kWriterBuffer == 0 ? Line::End::kCut : Line::End::kFileEnd);
}

Result<void> LineReader::decode(std::string_view bytes, bool at_end) {
  text_bytes_ += bytes.size();
  std::string start;
  if (possible_mark_) {
    if (possible_mark_->append(bytes).size() < Utf16::kMarkSize && !at_end) return {};
    start = *std::exchange(possible_mark_, std::nullopt);
    utf16_ = Utf16::of_text(start);
    bytes = start;
  }
  return utf16_ ? split_lines(utf16_->decode(bytes)) : split_lines(bytes);
}

Result<void> LineReader::split_lines(std::string_view text) {
  const bool has_returns = contains(text, "\r");
  while (!text.empty()) {
    if (std::exchange(after_carriage_return_, false) && text[0] == '\n') text.remove_prefix(1);
    if (partial_line_.empty()) {
      const std::size_t nuls = std::min(text.find_first_not_of('\0'), text.size());
      text.remove_prefix(nuls);
      nul_run_ += nuls;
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
    if (nul_run_ > limit::kNulRun.most) return limit::kNulRun.refusal();
    if (line.size() > limit::kLineLength.most) {
      if (long_lines_ == LongLines::kRefused) return too_long();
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

Result<std::string> decode_text(std::string_view bytes, const Limit& size) {
  std::string text;
  LineReader lines([&](const Line& line) -> Result<void> {
    text.append(line.text).append("\n");
    return text.size() > size.most ? Result<void>(size.refusal()) : Result<void>();
  });
  auto read = lines.feed(bytes);
  if (read) read = lines.finish();
  if (!read) return fail("line {}: {}", lines.line_number(), read.error().message);
  return text;
}

}  // namespace fw
