#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/result.h"

namespace fw {

// Signs texts with HMAC-SHA256, under a random key that never leaves this process.
class Signer {
 public:
  static Result<Signer> with_new_key();

  // The text, a dot, and hexadecimal digits.
  std::string sign(std::string_view text) const;
  // The text, if `sign` gave this.
  std::optional<std::string_view> verify(std::string_view signed_text) const;

 private:
  std::array<unsigned char, 32> key_{};
};

}  // namespace fw
