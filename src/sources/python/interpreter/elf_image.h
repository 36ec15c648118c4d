#pragma once

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sources/python/interpreter/memory.h"

namespace fw::cpython {

// The dynamic symbols of a 64-bit program or library. They are loaded with it, so they can be read from a
// process whose files are deleted, replaced or in another mount namespace.
class ElfImage {
 public:
  static std::optional<ElfImage> of_file(Memory& file);
  // `start` is where the file's first byte is mapped.
  static std::optional<ElfImage> of_mapping(Memory& memory, Address start);

  // Of a symbol that it defines.
  std::optional<Address> address_of(std::string_view symbol) const;

 private:
  ElfImage(Memory& memory, bool is_file) : memory_(&memory), is_file_(is_file) {}

  bool read_headers(Address start);
  void read_dynamic_section(const Elf64_Phdr& section, Address start);
  Address place_of(Address linked) const;
  std::optional<Address> address_if_named(std::uint32_t index, std::string_view symbol) const;
  std::optional<Address> through_gnu_hash(std::string_view symbol) const;
  std::optional<Address> through_sysv_hash(std::string_view symbol) const;

  Memory* memory_;
  bool is_file_;
  std::vector<Elf64_Phdr> segments_;
  Address bias_ = 0;
  Address symbols_ = 0;
  Address names_ = 0;
  Address gnu_hash_ = 0;
  Address sysv_hash_ = 0;
};

}  // namespace fw::cpython
