#pragma once

#include <optional>
#include <string_view>

// Throughput in a loop's own print, such as "tok/s: 5000" or "12.5k img/s".
namespace fw {

enum class Counted { kTokens, kTokensOfOneGpu, kSamples };

// What a name in lower case is the rate of, such as "tokens/sec" or "samples_per_second".
std::optional<Counted> rate_named(std::string_view name);

// The rate that `text` ends with, unless that number is the figure of another name, as in "loss 2.3".
std::optional<double> rate_at_end(std::string_view text);
// The one that follows a name.
std::optional<double> rate_at_start(std::string_view text);

// "1.5k". `rest` follows the number.
double with_suffix(double count, std::string_view rest);

}  // namespace fw
