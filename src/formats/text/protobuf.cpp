#include "formats/text/protobuf.h"

namespace fw::protobuf {
namespace {

std::string_view take(std::string_view& rest, std::uint64_t size) {
  if (size > rest.size()) throw Malformed();
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

std::uint64_t take_varint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take(rest, 1)[0]);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw Malformed();
}

std::uint64_t take_fixed(std::string_view& rest, int size) {
  std::uint64_t value = 0;
  for (int i = 0; i < size; ++i)
    value |= std::uint64_t{static_cast<unsigned char>(take(rest, 1)[0])} << (8 * i);
  return value;
}

void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void put_fixed(std::string& out, std::uint64_t bits, int size) {
  for (int i = 0; i < size; ++i) out += static_cast<char>(bits >> (8 * i));
}

void put_key(std::string& out, int number, Wire wire) {
  put_varint(out, number << 3 | static_cast<int>(wire));
}

}  // namespace

std::vector<Field> fields_of(std::string_view message) {
  std::vector<Field> fields;
  while (!message.empty()) {
    const std::uint64_t key = take_varint(message);
    Field& field = fields.emplace_back(Field{key >> 3, static_cast<Wire>(key & 7)});
    if (field.wire == Wire::kVarint) {
      field.bits = take_varint(message);
    } else if (field.wire == Wire::kBytes) {
      field.bytes = take(message, take_varint(message));
    } else if (field.wire == Wire::kFixed64 || field.wire == Wire::kFixed32) {
      field.bits = take_fixed(message, field.wire == Wire::kFixed64 ? 8 : 4);
    } else {
      throw Malformed();
    }
  }
  return fields;
}

void append_varint(std::string& out, int number, std::uint64_t value) {
  put_key(out, number, Wire::kVarint);
  put_varint(out, value);
}

void append_fixed32(std::string& out, int number, std::uint32_t bits) {
  put_key(out, number, Wire::kFixed32);
  put_fixed(out, bits, 4);
}

void append_fixed64(std::string& out, int number, std::uint64_t bits) {
  put_key(out, number, Wire::kFixed64);
  put_fixed(out, bits, 8);
}

void append_bytes(std::string& out, int number, std::string_view bytes) {
  put_key(out, number, Wire::kBytes);
  put_varint(out, bytes.size());
  out += bytes;
}

}  // namespace fw::protobuf
