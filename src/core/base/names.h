#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// Each text once, so that a million rows can hold numbers in its place. 0 is the empty text.
class Names {
 public:
  using Id = std::uint32_t;

  Id id_of(std::string_view text) {
    if (text.empty()) return 0;
    Id& slot = slot_of(text);
    if (slot != 0) return slot;
    const Id id = slot = static_cast<Id>(texts_.size());
    texts_.emplace_back(text);
    if (2 * texts_.size() > slots_.size()) {
      slots_.assign(2 * slots_.size(), 0);
      for (Id known = 1; known <= id; ++known) slot_of(texts_[known]) = known;
    }
    return id;
  }
  // 0 for one that is not known.
  Id find(std::string_view text) { return slot_of(text); }
  const std::string& operator[](Id id) const { return texts_[id]; }

  // For a text that seldom repeats: a copy without a number, which lasts as long as the names do.
  std::string_view keep(std::string_view text) {
    auto* copy = static_cast<char*>(kept_->allocate(text.size() + 1, 1));
    return {copy, text.copy(copy, text.size())};
  }

 private:
  Id& slot_of(std::string_view text) {
    std::size_t at = std::hash<std::string_view>()(text) & (slots_.size() - 1);
    while (slots_[at] != 0 && texts_[slots_[at]] != text) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  std::deque<std::string> texts_{1};
  std::vector<Id> slots_ = std::vector<Id>(1024);
  std::unique_ptr<std::pmr::memory_resource> kept_ = std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace fw
