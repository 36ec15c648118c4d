#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fw::protobuf {

// The wire format, of which a few small messages need this much. The libraries for it are either heavy or
// missing from conda-forge, from which flopwatch must build.

struct Malformed {};

enum class Wire { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

struct Field {
  std::uint64_t number = 0;
  Wire wire = Wire::kVarint;
  std::uint64_t bits = 0;
  std::string_view bytes;

  bool is(std::uint64_t wanted, Wire type) const { return number == wanted && wire == type; }
};

// Throws Malformed.
std::vector<Field> fields_of(std::string_view message);

void append_varint(std::string& out, int number, std::uint64_t value);
void append_fixed32(std::string& out, int number, std::uint32_t bits);
void append_fixed64(std::string& out, int number, std::uint64_t bits);
void append_bytes(std::string& out, int number, std::string_view bytes);

}  // namespace fw::protobuf
