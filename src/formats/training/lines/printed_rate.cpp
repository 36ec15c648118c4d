#include "formats/training/lines/printed_rate.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string>

#include "core/base/text.h"
#include "formats/training/lines/line_fields.h"

namespace fw {
namespace {

bool drop_any(std::string_view& text, std::initializer_list<std::string_view> starts) {
  const auto start = std::ranges::find_if(starts, [&](auto one) { return text.starts_with(one); });
  if (start != starts.end()) text.remove_prefix(start->size());
  return start != starts.end();
}

std::string_view without_last(std::string_view text, std::string_view marks) {
  return text.substr(0, text.find_last_not_of(marks) + 1);
}

// Takes the last word off `text`.
std::string_view take_last_word(std::string_view& text) {
  const std::string_view whole = without_last(text, " \t");
  text = whole.substr(0, whole.find_last_of(" \t") + 1);
  return whole.substr(text.size());
}

// Whether a number after `text` is nobody's figure. It is one after a name, and after the start of a time,
// a total or an exponent.
bool leaves_number_free(std::string_view text) {
  if (!text.empty() && !contains(" \t|([=", text.substr(text.size() - 1))) return false;
  for (;;) {
    const std::string word = lower(take_last_word(text));
    if (word.empty() || word == "-" || is_digit(word[0]) || contains(",;|([", word.substr(word.size() - 1)) ||
        is_one_of(without_last(word, ":="), {"throughput", "speed"}))
      return true;
    // A unit, as in "120 ms", if its own number is free.
    const bool may_be_unit =
        is_letter(word.back()) && (contains(word, "/") || is_one_of(word, {"ms", "s", "sec"}));
    const std::string_view its_number = take_last_word(text);
    if (!may_be_unit || its_number.empty() || !is_digit(its_number[0])) return false;
  }
}

}  // namespace

std::optional<Counted> rate_named(std::string_view name) {
  drop_any(name, {"train_", "train/", "throughput/"});
  const bool is_of_tokens = drop_any(name, {"tokens", "toks", "tok"});
  if (!is_of_tokens && !drop_any(name, {"samples", "examples", "images", "imgs", "img"})) return std::nullopt;
  if (!drop_any(name, {"/", "_per_"}) || !drop_any(name, {"second", "sec", "s"})) return std::nullopt;
  if (name.empty()) return is_of_tokens ? Counted::kTokens : Counted::kSamples;
  const bool is_of_one_gpu = drop_any(name, {"/", "_per_"}) && is_one_of(name, {"gpu", "device"});
  return is_of_tokens && is_of_one_gpu ? std::optional(Counted::kTokensOfOneGpu) : std::nullopt;
}

std::optional<double> rate_at_end(std::string_view text) {
  const std::string_view before = without_last(without_last(without_last(text, " "), "kKM"), "0123456789.,");
  std::string_view number = text.substr(before.size());
  const auto value = take_number(number);
  return value && leaves_number_free(before) ? std::optional(with_suffix(*value, number)) : std::nullopt;
}

std::optional<double> rate_at_start(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t:='\"")));
  const auto value = take_number(text);
  return value && std::isfinite(*value) && !text.starts_with('%') ? std::optional(with_suffix(*value, text))
                                                                  : std::nullopt;
}

double with_suffix(double count, std::string_view rest) {
  if (rest.empty() || (rest.size() > 1 && is_letter(rest[1]))) return count;
  return rest[0] == 'k' || rest[0] == 'K' ? std::round(count * 1e3)
         : rest[0] == 'M'                 ? std::round(count * 1e6)
                                          : count;
}

}  // namespace fw
