#include "features/guide/guide_search.h"

#include <algorithm>
#include <cstddef>

#include "core/base/text.h"

namespace fw {
namespace {

bool is_in_word(char c) { return is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) > '~'; }

bool starts_word(std::string_view text, std::size_t at) {
  const bool is_capitalised = text[at] >= 'A' && text[at] <= 'Z' && at + 1 < text.size() &&
                              text[at + 1] >= 'a' && text[at + 1] <= 'z';
  return at == 0 || !is_in_word(text[at - 1]) || is_capitalised;
}

std::string stem_of(std::string_view word) {
  constexpr std::size_t kShortestStem = 3;
  for (const std::string_view ending : {"ing", "ed", "s"}) {
    if (word.ends_with(ending) && word.size() >= kShortestStem + ending.size())
      return std::string(word.substr(0, word.size() - ending.size()));
  }
  return std::string(word);
}

}  // namespace

GuideSearch::GuideSearch(std::string_view typed) {
  std::string plain = lower(typed);
  std::ranges::replace_if(plain, [](char c) { return !is_in_word(c); }, ' ');
  for (const std::string_view word : words(plain)) stems_.push_back(stem_of(word));
}

bool GuideSearch::finds(std::string_view text) const {
  std::string letters;
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_in_word(text[at])) continue;
    if (starts_word(text, at)) starts.push_back(letters.size());
    letters += text[at];
  }
  letters = lower(letters);
  return !stems_.empty() && std::ranges::all_of(stems_, [&](const std::string& stem) {
    return std::ranges::any_of(starts,
                               [&](std::size_t at) { return letters.compare(at, stem.size(), stem) == 0; });
  });
}

}  // namespace fw
