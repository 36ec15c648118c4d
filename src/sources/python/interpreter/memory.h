#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "os/files/fd.h"

namespace fw::cpython {

using Address = std::uint64_t;

// Another process's memory, or a file. Nothing in it is trusted, and it may change between two reads.
class Memory {
 public:
  virtual ~Memory() = default;

  // Fills all of `out`, or fails.
  virtual bool read(Address address, std::span<std::byte> out) = 0;

  template <class T>
  std::optional<T> value(Address address) {
    T result;
    return read(address, std::as_writable_bytes(std::span(&result, 1))) ? std::optional(result)
                                                                        : std::nullopt;
  }
};

class FileMemory final : public Memory {
 public:
  explicit FileMemory(Fd file) : file_(std::move(file)) {}

  bool read(Address address, std::span<std::byte> out) override;
  // /proc/PID/mem reads as empty after the process's exit or `exec`.
  bool has_ended() const { return has_ended_; }
  Fd release() { return std::move(file_); }

 private:
  Fd file_;
  bool has_ended_ = false;
};

// Keeps the pages that were read last. Neighbours then cost one call, and are seen as they were at one
// moment.
class PagedMemory final : public Memory {
 public:
  // Forgets all pages. `source` must outlive the reads that follow.
  void start(Memory& source);
  bool read(Address address, std::span<std::byte> out) override;
  bool holds(Address address) const;

  // However a process's memory is laid out, reading it takes bounded work: reads fail once `bytes` are spent.
  void allow(std::size_t bytes) { allowance_ = bytes; }
  bool is_spent() const { return allowance_ == 0; }

 private:
  static constexpr std::size_t kPageBytes = 4096;
  static constexpr std::size_t kPages = 16;
  using Page = std::array<std::byte, kPageBytes>;

  const Page* page_at(Address start);
  bool spend(std::size_t bytes);

  Memory* source_ = nullptr;
  std::vector<Address> starts_;
  std::vector<Page> pages_{kPages};
  std::size_t oldest_ = 0;
  std::size_t allowance_ = 0;
};

// Some fields of a C struct, fetched in one read.
class Fields {
 public:
  Fields(Memory& memory, Address address, std::initializer_list<std::uint32_t> offsets);

  explicit operator bool() const { return length_ > 0; }

  // Zero for a field that was not fetched.
  template <class T = Address>
  T at(std::uint32_t offset) const {
    T result{};
    if (offset >= first_ && offset - first_ + sizeof(T) <= length_)
      std::memcpy(&result, bytes_.data() + (offset - first_), sizeof(T));
    return result;
  }

 private:
  std::array<std::byte, 512> bytes_;
  std::uint32_t first_ = 0;
  std::size_t length_ = 0;
};

}  // namespace fw::cpython
