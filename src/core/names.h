#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace fw {

// Each text once, so that a million rows can hold numbers in its place. 0 is the empty text.
class Names {
 public:
  using Id = std::uint32_t;

  Names() = default;
  // A copy's index would point into the original.
  Names(const Names&) = delete;
  Names& operator=(const Names&) = delete;
  Names(Names&& other) noexcept { *this = std::move(other); }
  Names& operator=(Names&&) noexcept = default;

  Id id_of(std::string_view text) {
    if (text.empty()) return 0;
    if (const auto known = ids_.find(text); known != ids_.end()) return known->second;
    return ids_.emplace(texts_.emplace_back(text), static_cast<Id>(ids_.size() + 1)).first->second;
  }
  const std::string& operator[](Id id) const { return texts_[id]; }

 private:
  std::deque<std::string> texts_{1};
  std::unordered_map<std::string_view, Id> ids_;
};

}  // namespace fw
