#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace fw {

// Finds the items that have one key, among millions whose keys are hashes. Items are counted from 0.
class KeyChains {
 public:
  using Item = std::uint32_t;
  static constexpr Item kNone = std::numeric_limits<Item>::max();

  explicit KeyChains(std::vector<std::uint64_t> keys)
      : keys_(std::move(keys)), next_(keys_.size()), slots_(std::bit_ceil(keys_.size() * 3 / 2 + 1)) {
    for (auto item = static_cast<Item>(keys_.size()); item-- > 0;) {
      if (item >= kAhead) __builtin_prefetch(&slots_[home_of(keys_[item - kAhead])]);
      Slot& slot = slots_[slot_of(keys_[item])];
      next_[item] = slot.first;
      slot = {item, tag_of(keys_[item])};
    }
  }

  // For many keys at once, since a single one would wait for the memory.
  std::vector<Item> firsts_with(const std::vector<std::uint64_t>& keys) const {
    std::vector<Item> firsts(keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (i + kAhead < keys.size()) __builtin_prefetch(&slots_[home_of(keys[i + kAhead])]);
      firsts[i] = slots_[slot_of(keys[i])].first;
    }
    return firsts;
  }
  Item next_after(Item item) const { return next_[item]; }

  // Every item in its order, except that each is followed by the later ones with its key.
  std::vector<Item> grouped() const {
    std::vector<Item> items;
    items.reserve(keys_.size());
    std::vector<bool> is_listed(keys_.size());
    for (Item first = 0; first < keys_.size(); ++first) {
      for (Item item = first; item != kNone && !is_listed[item]; item = next_[item]) {
        items.push_back(item);
        is_listed[item] = true;
      }
    }
    return items;
  }

  std::uint64_t key_of(Item item) const { return keys_[item]; }

 private:
  static constexpr std::size_t kAhead = 16;

  struct Slot {
    Item first = kNone;
    std::uint32_t tag = 0;  // It saves looking at most other keys.
  };

  static std::uint32_t tag_of(std::uint64_t key) { return key >> 32; }
  std::size_t home_of(std::uint64_t key) const { return (key ^ tag_of(key)) & (slots_.size() - 1); }
  std::size_t slot_of(std::uint64_t key) const {
    for (std::size_t at = home_of(key);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.first == kNone || (slot.tag == tag_of(key) && keys_[slot.first] == key)) return at;
    }
  }

  std::vector<std::uint64_t> keys_;
  std::vector<Item> next_;
  std::vector<Slot> slots_;
};

}  // namespace fw
