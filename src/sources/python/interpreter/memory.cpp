#include "sources/python/interpreter/memory.h"

#include <unistd.h>

#include <algorithm>

namespace fw::cpython {

bool FileMemory::read(Address address, std::span<std::byte> out) {
  if (out.empty()) return true;
  const ssize_t got = ::pread(file_.get(), out.data(), out.size(), static_cast<off_t>(address));
  if (got == 0) has_ended_ = true;
  return got == static_cast<ssize_t>(out.size());
}

void PagedMemory::start(Memory& source) {
  source_ = &source;
  starts_.clear();
  oldest_ = 0;
}

bool PagedMemory::holds(Address address) const {
  return std::ranges::find(starts_, address - address % kPageBytes) != starts_.end();
}

bool PagedMemory::spend(std::size_t bytes) {
  allowance_ -= std::min(allowance_, bytes);
  return !is_spent();
}

const PagedMemory::Page* PagedMemory::page_at(Address start) {
  if (const auto found = std::ranges::find(starts_, start); found != starts_.end())
    return &pages_[static_cast<std::size_t>(found - starts_.begin())];
  const std::size_t slot = starts_.size() < kPages ? starts_.size() : oldest_++ % kPages;
  if (slot == starts_.size()) starts_.emplace_back();
  const bool is_read = spend(kPageBytes) && source_->read(start, pages_[slot]);
  starts_[slot] = is_read ? start : 1;  // No page starts at 1.
  return is_read ? &pages_[slot] : nullptr;
}

bool PagedMemory::read(Address address, std::span<std::byte> out) {
  if (!spend(out.size())) return false;
  if (out.size() > kPageBytes) return source_->read(address, out);
  while (!out.empty()) {
    const std::size_t within = address % kPageBytes;
    const Page* page = page_at(address - within);
    if (!page) return false;
    const std::size_t length = std::min(out.size(), kPageBytes - within);
    std::memcpy(out.data(), page->data() + within, length);
    out = out.subspan(length);
    address += length;
  }
  return true;
}

Fields::Fields(Memory& memory, Address address, std::initializer_list<std::uint32_t> offsets)
    : first_(std::min(offsets)) {
  const std::size_t length = std::max(offsets) - first_ + sizeof(Address);
  const bool is_pointer = address != 0 && address % alignof(Address) == 0;
  if (is_pointer && length <= bytes_.size() && memory.read(address + first_, std::span(bytes_).first(length)))
    length_ = length;
}

}  // namespace fw::cpython
