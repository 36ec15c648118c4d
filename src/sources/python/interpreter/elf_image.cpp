#include "sources/python/interpreter/elf_image.h"

#include <cstring>
#include <span>
#include <string>

namespace fw::cpython {
namespace {

// Real files have about 12, 40 and 5.
constexpr std::size_t kSaneSegments = 64;
constexpr std::size_t kSaneDynamicEntries = 512;
constexpr std::uint32_t kSaneHashChain = 256;

}  // namespace

std::optional<ElfImage> ElfImage::of_file(Memory& file) {
  ElfImage image(file, /*is_file=*/true);
  return image.read_headers(0) ? std::optional(image) : std::nullopt;
}

std::optional<ElfImage> ElfImage::of_mapping(Memory& memory, Address start) {
  ElfImage image(memory, /*is_file=*/false);
  return image.read_headers(start) ? std::optional(image) : std::nullopt;
}

bool ElfImage::read_headers(Address start) {
  const auto header = memory_->value<Elf64_Ehdr>(start);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phnum > kSaneSegments)
    return false;
  std::vector<Elf64_Phdr> all(header->e_phnum);
  if (!memory_->read(start + header->e_phoff, std::as_writable_bytes(std::span(all)))) return false;
  const Elf64_Phdr* dynamic = nullptr;
  for (const Elf64_Phdr& segment : all) {
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
    if (segment.p_type == PT_DYNAMIC) dynamic = &segment;
  }
  if (!dynamic || segments_.empty()) return false;
  if (!is_file_) bias_ = start - (segments_[0].p_vaddr - segments_[0].p_offset);
  read_dynamic_section(*dynamic, start);
  return symbols_ != 0 && names_ != 0;
}

void ElfImage::read_dynamic_section(const Elf64_Phdr& section, Address start) {
  if (section.p_filesz / sizeof(Elf64_Dyn) > kSaneDynamicEntries) return;
  std::vector<Elf64_Dyn> entries(section.p_filesz / sizeof(Elf64_Dyn));
  if (!memory_->read(place_of(section.p_vaddr), std::as_writable_bytes(std::span(entries)))) return;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NULL) break;
    // glibc relocates these in place, and musl does not.
    const Address value = entry.d_un.d_ptr;
    const Address place = !is_file_ && value >= start ? value : place_of(value);
    if (entry.d_tag == DT_SYMTAB) symbols_ = place;
    if (entry.d_tag == DT_STRTAB) names_ = place;
    if (entry.d_tag == DT_GNU_HASH) gnu_hash_ = place;
    if (entry.d_tag == DT_HASH) sysv_hash_ = place;
  }
}

Address ElfImage::place_of(Address linked) const {
  if (!is_file_) return bias_ + linked;
  for (const Elf64_Phdr& segment : segments_)
    if (linked - segment.p_vaddr < segment.p_filesz) return linked - segment.p_vaddr + segment.p_offset;
  return 0;
}

std::optional<Address> ElfImage::address_of(std::string_view symbol) const {
  if (gnu_hash_ != 0) return through_gnu_hash(symbol);
  return sysv_hash_ != 0 ? through_sysv_hash(symbol) : std::nullopt;
}

std::optional<Address> ElfImage::address_if_named(std::uint32_t index, std::string_view symbol) const {
  const auto entry = memory_->value<Elf64_Sym>(symbols_ + index * sizeof(Elf64_Sym));
  if (!entry || entry->st_shndx == SHN_UNDEF) return std::nullopt;
  std::string name(symbol.size() + 1, '\0');
  if (!memory_->read(names_ + entry->st_name, std::as_writable_bytes(std::span(name)))) return std::nullopt;
  if (!name.starts_with(symbol) || name.back() != '\0') return std::nullopt;
  return bias_ + entry->st_value;
}

std::optional<Address> ElfImage::through_gnu_hash(std::string_view symbol) const {
  struct Header {
    std::uint32_t buckets, first_symbol, bloom_words, bloom_shift;
  };
  const auto header = memory_->value<Header>(gnu_hash_);
  if (!header || header->buckets == 0) return std::nullopt;
  std::uint32_t hash = 5381;
  for (const char c : symbol) hash = hash * 33 + static_cast<unsigned char>(c);
  const Address buckets = gnu_hash_ + sizeof(Header) + header->bloom_words * sizeof(Address);
  const Address chains = buckets + header->buckets * sizeof(hash);
  const auto first = memory_->value<std::uint32_t>(buckets + hash % header->buckets * sizeof(hash));
  if (!first || *first < header->first_symbol) return std::nullopt;
  for (std::uint32_t index = *first; index - *first < kSaneHashChain; ++index) {
    // A link is a symbol's hash, with the lowest bit marking the chain's end.
    const auto link = memory_->value<std::uint32_t>(chains + (index - header->first_symbol) * sizeof(hash));
    if (!link) break;
    if (const auto address = (*link | 1) == (hash | 1) ? address_if_named(index, symbol) : std::nullopt)
      return address;
    if ((*link & 1) != 0) break;
  }
  return std::nullopt;
}

std::optional<Address> ElfImage::through_sysv_hash(std::string_view symbol) const {
  std::uint32_t hash = 0;
  for (const char c : symbol) {
    hash = (hash << 4) + static_cast<unsigned char>(c);
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  const auto word = [&](Address index) {
    return memory_->value<std::uint32_t>(sysv_hash_ + index * sizeof(hash)).value_or(0);
  };
  const Address buckets = word(0);
  std::uint32_t index = buckets == 0 ? 0 : word(2 + hash % buckets);
  for (std::uint32_t step = 0; index != 0 && step < kSaneHashChain; ++step, index = word(2 + buckets + index))
    if (const auto address = address_if_named(index, symbol)) return address;
  return std::nullopt;
}

}  // namespace fw::cpython
