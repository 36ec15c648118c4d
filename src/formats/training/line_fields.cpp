#include "formats/training/line_fields.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.h"
#include "formats/text/timestamp.h"

namespace fw {
namespace {

bool starts_thousands(std::string_view text) {
  return text.size() >= 4 && text[0] == ',' && is_digit(text[1]) && is_digit(text[2]) && is_digit(text[3]) &&
         (text.size() == 4 || !is_digit(text[4]));
}

// '0' stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(), [](char wanted, char c) {
           return wanted == '0' ? is_digit(c) : c == wanted || (wanted == ' ' && c == 'T');
         });
}

}  // namespace

std::optional<double> take_number(std::string_view& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  std::string_view rest = text.substr(end - text.data());
  if (!std::isfinite(value) && !rest.empty() && is_letter(rest[0]))
    return std::nullopt;  // "info", "nanochat".
  if (starts_thousands(rest) && value == std::floor(value) && end - text.data() <= 3) {
    for (double group = 0; starts_thousands(rest); value = value * 1000 + group)
      rest.remove_prefix(std::from_chars(rest.data() + 1, rest.data() + rest.size(), group).ptr -
                         rest.data());
  }
  text = rest;
  return value;
}

std::optional<double> number_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  line.remove_prefix(at + key.size());
  while (!line.empty() &&
         (line[0] == ' ' || line[0] == ':' || line[0] == '=' || line[0] == '\'' || line[0] == '"'))
    line.remove_prefix(1);
  return take_number(line);
}

std::optional<double> finite_after(std::string_view line, std::string_view key, double scale) {
  const auto value = number_after(line, key);
  return value && std::isfinite(*value) ? std::optional(*value * scale) : std::nullopt;
}

std::optional<Millis> LineClock::time_of(std::string_view line) {
  constexpr std::string_view kShape = "0000-00-00 00:00:00";
  constexpr std::size_t kFurthest = 80, kMinuteLength = 16;
  for (std::size_t dash = line.substr(0, kFurthest).find('-', 4); dash < kFurthest;
       dash = line.substr(0, kFurthest).find('-', dash + 1)) {
    const std::string_view text = line.substr(dash - 4);
    if (!has_shape(text, kShape)) continue;
    if (text.substr(0, kMinuteLength) != minute_) {
      minute_ = text.substr(0, kMinuteLength);
      minute_time_ = parse_timestamp(minute_ + ":00").value_or(Timestamp{}).month_first;
    }
    const std::string_view fraction = text.substr(kShape.size());
    const Millis millis = has_shape(fraction, ",000") || has_shape(fraction, ".000")
                              ? *parse_integer(fraction.substr(1, 3))
                              : 0;
    return minute_time_ ? std::optional(*minute_time_ +
                                        *parse_integer(text.substr(kMinuteLength + 1, 2)) * kSecond + millis)
                        : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace fw
