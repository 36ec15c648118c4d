#pragma once

#include <algorithm>
#include <string_view>

namespace fw {

// How the text of a program's error starts when nothing followed it. Any other is a warning at most.
inline constexpr std::string_view kEndsInError = "The output ends in an error";

// The start of an error's message: whole sentences where they fit, without the last stop.
constexpr std::string_view first_sentences(std::string_view message) {
  constexpr std::size_t kShown = 200;
  if (message.size() > kShown) {
    std::size_t end = std::min(message.rfind(". ", kShown), kShown);
    while (end > 0 && (message[end] & 0xc0) == 0x80) --end;  // Not inside a character.
    message = message.substr(0, end);
  }
  return message.substr(0, message.find_last_not_of(".: ") + 1);
}

}  // namespace fw
