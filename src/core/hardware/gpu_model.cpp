#include "core/hardware/gpu_model.h"

#include <algorithm>
#include <vector>

#include "core/base/text.h"

namespace fw {
namespace {

bool has_digit(std::string_view word) { return std::ranges::any_of(word, is_digit); }

// The 3 of "3g".
std::optional<std::int64_t> count_of(std::string_view piece, std::string_view unit) {
  return piece.ends_with(unit) ? parse_integer(piece.substr(0, piece.size() - unit.size())) : std::nullopt;
}

// Sites write "1g10gb", "a100mig" and "a10080gb" too.
std::vector<std::string> parted(std::string_view word) {
  if (word.size() > 2 && word[1] == 'g' && is_digit(word[0]) && count_of(word.substr(2), "gb"))
    return {std::string(word.substr(0, 2)), std::string(word.substr(2))};
  for (const std::string_view tail : {"mig", "16gb", "32gb", "40gb", "80gb"}) {
    if (word.ends_with(tail) && word.substr(0, word.size() - tail.size()).ends_with("00"))
      return {std::string(word.substr(0, word.size() - tail.size())), std::string(tail)};
  }
  return {std::string(word)};
}

// A profile becomes one word as NVIDIA spells it, without an extension such as "+me".
std::vector<std::string> words_of(std::string_view name) {
  std::string plain = lower(name);
  std::replace_if(
      plain.begin(), plain.end(), [](char c) { return c > 0 && !is_letter(c) && !is_digit(c); }, ' ');
  std::vector<std::string> all;
  for (const std::string_view word : words(plain)) {
    for (std::string& piece : parted(word)) {
      const std::string_view last = all.empty() ? "" : split(all.back(), '.').back();
      const bool goes_on = (count_of(last, "c") && count_of(piece, "g")) ||
                           (last.size() == 2 && count_of(last, "g") && count_of(piece, "gb"));
      if (goes_on) {
        all.back() += "." + piece;
      } else {
        all.push_back(std::move(piece));
      }
    }
  }
  return all;
}

// Those of its compute instance, where the GPU instance is split further.
std::optional<std::int64_t> compute_slices(std::string_view word) {
  const auto pieces = split(word, '.');
  const std::size_t instance = count_of(pieces[0], "c") ? 1 : 0;
  if (pieces.size() <= instance || pieces[instance].size() != 2 || !count_of(pieces[instance], "g"))
    return std::nullopt;
  return count_of(pieces[0], instance == 1 ? "c" : "g");
}

// From NVIDIA's MIG user guide.
std::optional<std::int64_t> slices_of_board(const std::string& model, const std::string& profile) {
  if (is_one_of(model, {"a30", "rtxpro6000"})) return 4;
  if (is_one_of(model, {"rtxpro5000", "rtxpro4500"})) return 2;
  if (is_one_of(model,
                {"a100", "a800", "h100", "h800", "h20", "h200", "gh200", "b200", "b300", "gb200", "gb300"}))
    return 7;
  const auto is_any_of = [&](std::initializer_list<std::string_view> instances) {
    return std::ranges::any_of(instances,
                               [&](std::string_view instance) { return contains(profile, instance); });
  };
  if (!profile.ends_with("gb") || is_any_of({"1g.24gb", "2g.48gb", "1g.16gb", "2g.32gb"}))
    return std::nullopt;
  return is_any_of({"1g.6gb", "2g.12gb", "4g.24gb", "4g.96gb"}) ? 4 : 7;
}

}  // namespace

std::string gpu_model(std::string_view name) {
  std::vector<std::string> parts = words_of(name);
  const auto slice = std::ranges::find_if(
      parts, [](const std::string& word) { return word == "mig" || compute_slices(word); });
  parts.erase(slice, parts.end());
  const auto number = std::ranges::find_if(parts, has_digit);
  if (number == parts.end()) return join(parts, " ");

  std::string model;
  for (auto word = parts.begin(); word != number; ++word) {
    if (is_one_of(*word, {"rtx", "gtx", "pro", "rx"})) model += *word;
  }
  model += *number;
  for (auto word = number + 1; word != parts.end() && is_one_of(*word, {"ti", "super", "ada", "d"}); ++word)
    model += *word;
  // Sites write an RTX A6000 as a6000, and an RTX 4090 as 4090.
  if (model.starts_with("rtxa")) model.erase(0, 3);
  if (model.starts_with("ascend")) model.erase(0, 6);
  const std::int64_t series = model.size() < 4 ? 0 : parse_integer(model.substr(0, 4)).value_or(0);
  if (series > 1000 && series % 100 >= 50) model.insert(0, series > 2000 ? "rtx" : "gtx");
  return model;
}

bool names_device(std::string_view name, std::string_view part) {
  const std::vector<std::string> all = words_of(name), wanted = words_of(part);
  return !wanted.empty() && std::search(all.begin(), all.end(), wanted.begin(), wanted.end()) != all.end();
}

std::string mig_profile_in(std::string_view name) {
  for (const std::string& word : words_of(name)) {
    if (compute_slices(word)) return word;
  }
  return "";
}

std::optional<double> board_share(std::string_view name) {
  const std::string profile = mig_profile_in(name);
  if (profile.empty()) return names_device(name, "mig") ? std::nullopt : std::optional(1.0);
  const auto own = compute_slices(profile), all = slices_of_board(gpu_model(name), profile);
  if (!all || *own < 1 || own > all) return std::nullopt;
  return static_cast<double>(*own) / static_cast<double>(*all);
}

}  // namespace fw
