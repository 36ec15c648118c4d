#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fw {

// The spellings that Slurm's commands share. Each gives nothing for a word such as Unknown.

// Epoch seconds, from those or from a date and time, which is local unless `is_utc`.
std::optional<double> parse_slurm_time(std::string_view text, bool is_utc = false);
// "1-02:03:04" or "03:04.567".
std::optional<double> parse_slurm_seconds(std::string_view text);

// An entry of a list such as "cpu=4,gres/gpu=2".
std::optional<std::string_view> tres_entry(std::string_view tres, std::string_view name);

struct TresGpus {
  double count = 0;  // Typed entries repeat the untyped one, and count only without it.
  std::string type;
};
TresGpus tres_gpus(std::string_view tres);

}  // namespace fw
