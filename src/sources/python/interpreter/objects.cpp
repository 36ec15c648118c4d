#include "sources/python/interpreter/objects.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace fw::cpython {
namespace {

constexpr std::uint64_t kSaneCharacters = 4096;
constexpr std::uint64_t kSaneBlockBytes = 1 << 20;

void append_code_point(std::string& text, std::uint32_t point) {
  // Python keeps a path's bytes that are not UTF-8 as surrogates.
  if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff)) point = 0xfffd;
  const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[trailing] | point >> (6 * trailing));
  for (int left = trailing - 1; left >= 0; --left)
    text += static_cast<char>(0x80 | (point >> (6 * left) & 0x3f));
}

}  // namespace

std::optional<std::string> Objects::string(Address object) const { return string(object, kSaneCharacters); }

std::optional<std::string> Objects::string(Address object, std::uint64_t characters) const {
  const Layout::String& at = layout_->string;
  const Fields fields(*memory_, object, {at.length, at.kind_bit / 8});
  const unsigned state = fields.at<std::uint16_t>(at.kind_bit / 8) >> at.kind_bit % 8;
  const std::size_t width = state & 7;
  if (width != 1 && width != 2 && width != 4) return std::nullopt;
  const bool is_compact = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  const std::optional<Address> data = is_compact ? object + (is_ascii ? at.ascii_data : at.compact_data)
                                                 : memory_->value<Address>(object + at.compact_data);
  const auto raw = data ? block(*data, std::min(fields.at(at.length), characters) * width) : std::nullopt;
  if (!raw) return std::nullopt;
  std::string text;
  text.reserve(raw->size() / width);
  for (std::size_t i = 0; i < raw->size(); i += width) {
    std::uint32_t point = 0;
    std::memcpy(&point, raw->data() + i, width);
    append_code_point(text, point);
  }
  return text;
}

std::optional<std::uint64_t> Objects::size(Address object) const {
  return memory_->value<std::uint64_t>(object + layout_->object.size);
}

std::optional<Address> Objects::item(Address tuple, std::uint64_t index) const {
  if (index >= size(tuple).value_or(0)) return std::nullopt;
  return memory_->value<Address>(tuple + layout_->object.tuple_items + index * sizeof(Address));
}

std::optional<std::vector<std::uint8_t>> Objects::block(Address start, std::uint64_t length) const {
  if (length > kSaneBlockBytes) return std::nullopt;
  std::vector<std::uint8_t> content(length);
  if (!memory_->read(start, std::as_writable_bytes(std::span(content)))) return std::nullopt;
  return content;
}

std::optional<std::vector<std::uint8_t>> Objects::bytes(Address object) const {
  const auto length = size(object);
  return length ? block(object + layout_->object.bytes_data, *length) : std::nullopt;
}

}  // namespace fw::cpython
