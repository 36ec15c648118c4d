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
  // Not the end of a time, a total or an exponent.
  const bool stands_alone = before.empty() || contains(" \t|([=", before.substr(before.size() - 1));
  if (!value || !stands_alone) return std::nullopt;
  const std::string lead = lower(without_last(before, " \t:="));
  const std::string_view name =
      std::string_view(lead).substr(without_last(lead, "abcdefghijklmnopqrstuvwxyz/").size());
  const bool is_free = is_one_of(name, {"", "throughput", "speed", "ms", "s", "sec"});
  return is_free ? std::optional(with_suffix(*value, number)) : std::nullopt;
}

double with_suffix(double count, std::string_view rest) {
  if (rest.empty() || (rest.size() > 1 && is_letter(rest[1]))) return count;
  return rest[0] == 'k' || rest[0] == 'K' ? std::round(count * 1e3)
         : rest[0] == 'M'                 ? std::round(count * 1e6)
                                          : count;
}

}  // namespace fw
