#include "core/job.h"

#include <array>

#include "core/text.h"

namespace fw {
namespace {

constexpr std::array<std::string_view, 8> kStateNames = {"running",    "succeeded", "failed",   "killed",
                                                         "unfinished", "imported",  "detached", "ended"};
constexpr std::size_t kLongestId = 128;

}  // namespace

std::string_view job_state_name(JobState state) { return kStateNames[static_cast<std::size_t>(state)]; }

std::optional<JobState> parse_job_state(std::string_view name) {
  const auto* found = std::find(kStateNames.begin(), kStateNames.end(), name);
  if (found == kStateNames.end()) return std::nullopt;
  return static_cast<JobState>(found - kStateNames.begin());
}

std::vector<std::string> job_state_names() { return {kStateNames.begin(), kStateNames.end()}; }

std::string make_job_id(std::uint64_t entropy) {
  constexpr std::string_view kAlphabet = "abcdefghjkmnpqrstuvwxyz23456789";  // No look-alikes.
  constexpr std::size_t kLetters = 23;
  std::string id;
  for (std::size_t choices = kLetters; id.size() < 8; choices = kAlphabet.size()) {
    id += kAlphabet[entropy % choices];
    entropy /= choices;
  }
  return id;
}

bool is_valid_job_id(std::string_view id) { return id != "last" && as_file_name(id) == id; }

std::string as_file_name(std::string_view text) {
  std::string name(text.substr(0, kLongestId));
  for (char& c : name) {
    if (!is_letter(c) && !is_digit(c) && c != '.' && c != '-') c = '_';
  }
  return name.empty() || !(is_letter(name[0]) || is_digit(name[0])) ? "x" + name : name;
}

}  // namespace fw
