#include "formats/output/prefixes.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/limits/output.h"
#include "formats/output/error_signs.h"
#include "formats/training/lines/line_fields.h"

namespace fw {
namespace {

constexpr auto kNone = std::string_view::npos;
constexpr std::size_t kPrefixReach = 200, kRankDigits = 7;

// Each of the functions below gives the length of its prefix at the start of `text`, or 0.

std::size_t digits_at(std::string_view text, std::size_t at) {
  std::size_t end = at;
  while (end < text.size() && is_digit(text[end])) ++end;
  return end - at;
}

std::int64_t number_at(std::string_view text, std::size_t at) {
  std::int64_t number = 0;
  for (const char c : text.substr(at, std::min(digits_at(text, at), kRankDigits)))
    number = number * 10 + (c - '0');
  return number;
}

void identify(Writer& writer, std::string_view name) {
  constexpr std::uint64_t kPrime = 0x100000001b3;
  for (const char c : name) writer.id = (writer.id + static_cast<unsigned char>(c)) * kPrime;
  writer.id = writer.id * kPrime | 1;
}

// Under two launchers, neither one's number is the rank.
void set_task(Writer& writer, std::int64_t number) {
  writer.task = writer.task || !writer.node.empty() ? std::nullopt : std::optional(number);
}

// An editor may have taken the space off an empty line.
std::size_t past_colon(std::string_view text, std::size_t at) {
  if (at >= text.size() || text[at] != ':') return 0;
  return at + 1 == text.size() ? at + 1 : text[at + 1] == ' ' ? at + 2 : 0;
}

// " 7: ", and in a heterogeneous job "P1 7: ".
std::size_t srun(std::string_view text, Writer& writer) {
  std::size_t at = has_shape(text, "P0 ") ? 3 : 0;
  while (at < text.size() && at < kRankDigits && text[at] == ' ') ++at;
  const std::size_t digits = digits_at(text, at);
  const std::size_t length = digits > 0 && digits < kRankDigits ? past_colon(text, at + digits) : 0;
  if (length == 0) return 0;
  set_task(writer, number_at(text, at));
  identify(writer, text.substr(0, at + digits));
  return length;
}

// "[1,0]<stdout>:". Open MPI 5 has "[prterun-n1-77@1,0]<stdout>: ", and may put more brackets around it.
std::size_t mpirun(std::string_view text, Writer& writer) {
  std::size_t at = 0, comma = kNone;
  while (at < text.size() && text[at] == '[') {
    const std::size_t end = text.substr(0, kPrefixReach).find(']', at);
    if (end == kNone) return 0;
    if (const std::size_t own = text.substr(0, end).find(',', at); own != kNone) comma = own;
    at = end + 1;
  }
  const std::string_view rest = text.substr(at);
  if (!rest.starts_with("<stdout>:") && !rest.starts_with("<stderr>:")) return 0;
  const std::size_t length = at + rest.find(':') + 1;
  if (comma == kNone) return length;
  set_task(writer, number_at(text, comma + 1));
  identify(writer, text.substr(comma, digits_at(text, comma + 1) + 1));
  return length + (contains(text.substr(0, comma), "@") && text.substr(length).starts_with(' ') ? 1 : 0);
}

// torchrun's "[default3]:" is a role and a rank within the node. PyTorch's "[rank11]:" is the job's rank.
std::size_t torch(std::string_view text, Writer& writer) {
  std::size_t at = 1;
  while (at < text.size() && (is_letter(text[at]) || text[at] == '_')) ++at;
  const std::size_t digits = digits_at(text, at);
  if (at == 1 || digits == 0 || digits >= kRankDigits || !text.substr(at + digits).starts_with("]:"))
    return 0;
  const std::string_view role = text.substr(1, at - 1);
  if (role != "rank" && role != "default" &&
      is_one_of(lower(role.substr(0, 4)), {"step", "iter", "epoc", "batc"}))
    return 0;
  if (role == "rank") {
    writer.rank = number_at(text, at);
  } else {
    set_task(writer, number_at(text, at));
  }
  identify(writer, text.substr(at, digits));
  return at + digits + 2;
}

// "[pod/train-0/main] ".
std::size_t pod(std::string_view text, Writer& writer) {
  constexpr std::string_view kStart = "[pod/";
  const std::size_t end = text.starts_with(kStart) ? text.find(']') : kNone;
  if (end == kNone) return 0;
  writer.node = text.substr(kStart.size(), text.find_first_of("/]", kStart.size()) - kStart.size());
  identify(writer, text.substr(0, end));
  return end + (text.substr(end).starts_with("] ") ? 2 : 1);
}

// "2026-03-11T15:13:16.123456789Z ". Alone, only its nine decimals tell it from a log's own time.
std::size_t kubernetes_time(std::string_view text, Writer& writer) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  constexpr std::size_t kNanoseconds = 9;
  if (!has_shape(text, kShape) || !writer.time.empty()) return 0;
  const std::size_t decimals =
      text.substr(kShape.size()).starts_with('.') ? digits_at(text, kShape.size() + 1) : 0;
  const std::string_view time = text.substr(0, text.find(' '));
  const std::string_view zone = time.substr(kShape.size() + decimals + (decimals > 0 ? 1 : 0));
  const bool has_offset = zone.size() == 6 && has_shape(zone.substr(1), "00:00");
  if (!(decimals == kNanoseconds && has_offset) &&
      !(zone == "Z" && (decimals == kNanoseconds || !writer.node.empty())))
    return 0;
  writer.time = time;
  // The files under /var/log/pods name the stream too.
  const std::string_view rest = text.substr(time.size());
  const bool has_stream = rest.starts_with(" stdout F ") || rest.starts_with(" stderr F ");
  return time.size() +
         (has_stream ? std::string_view(" stdout F ").size() : std::min<std::size_t>(1, rest.size()));
}

// "Wed Mar 11 15:13:16 2026", which mpirun --timestamp-output puts before its tag.
std::size_t mpirun_time(std::string_view text, Writer& writer) {
  constexpr std::size_t kLength = 24, kClock = 10;
  Writer unused;
  if (text.size() <= kLength || !has_shape(text.substr(kClock), " 00:00:00 0000") ||
      mpirun(text.substr(kLength), unused) == 0)
    return 0;
  writer.time = text.substr(0, kLength);
  return kLength;
}

// "(RayTrainWorker pid=4112, ip=10.0.0.2) ", and SkyPilot's "(worker1, rank=1, pid=4112, ip=10.0.0.2) ".
std::size_t ray(std::string_view text, Writer& writer) {
  const std::size_t pid = text.substr(0, kPrefixReach).find("pid=");
  const std::size_t end = pid == kNone ? kNone : text.substr(0, kPrefixReach).find(')', pid);
  if (end == kNone || digits_at(text, pid + 4) == 0) return 0;
  const std::string_view inside = text.substr(0, end);
  if (const std::size_t rank = inside.find("rank="); rank != kNone)
    set_task(writer, number_at(inside, rank + 5));
  if (const std::size_t ip = inside.find(" ip="); ip != kNone)
    writer.node = inside.substr(ip + 4, inside.find(',', ip) - ip - 4);
  identify(writer, inside);
  return end + (text.substr(end).starts_with(") ") ? 2 : 1);
}

std::size_t in_brackets(std::string_view text, Writer& writer) {
  for (const auto prefix : {torch, pod, mpirun}) {
    if (const std::size_t length = prefix(text, writer)) return length;
  }
  return 0;
}

// What programs themselves put before a colon.
bool is_no_host(std::string_view word) {
  constexpr std::string_view kStarts[] = {"step",       "iter",    "epoch",     "batch", "loss",
                                          "train-loss", "global",  "error",     "warn",  "nvidia",
                                          "kernel",     "ibpanic", "slurmstepd"};
  const std::string name = lower(word);
  // Such as "urllib3.exceptions.ReadTimeoutError".
  if (is_named_like_error(word)) return true;
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); }) ||
         is_one_of(name,
                   {"it", "itr", "train", "val", "valid", "validation", "eval", "test", "info", "srun"});
}

}  // namespace

// pdsh's and clush's "gpu07: ".
std::size_t Prefixes::host_length(std::string_view text, Writer& writer) {
  const auto belongs = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.'; };
  const std::string_view word = text.substr(0, std::ranges::find_if_not(text, belongs) - text.begin());
  const std::size_t length = word.empty() ? 0 : past_colon(text, word.size());
  if (length == 0) return 0;
  const bool is_numbered =
      is_letter(word[0]) ? std::ranges::any_of(word, is_digit) : std::ranges::count(word, '.') == 3;
  if (!is_numbered && !hosts_without_digits_.contains(word)) {
    if (has_seen_other_line_ || !is_letter(word[0]) || word != lower(word) || is_no_host(word)) return 0;
    hosts_without_digits_.emplace(word);
    has_seen_other_line_ = hosts_without_digits_.size() >= limit::kOutputParts.most;
  } else if (is_no_host(word)) {
    return 0;
  }
  writer.node = word;
  identify(writer, word);
  return length;
}

std::string_view Prefixes::take_off(OutputLine& line) {
  constexpr int kStacked = 6;
  const std::string_view whole = line.text;
  std::string_view& text = line.text;
  for (int depth = 0; depth < kStacked && !text.empty(); ++depth) {
    const char first = text[0];
    std::size_t length = first == '[' || first == '<' ? in_brackets(text, line.writer)
                         : first == '('               ? ray(text, line.writer)
                                                      : srun(text, line.writer);
    if (length == 0) length = (is_digit(first) ? kubernetes_time : mpirun_time)(text, line.writer);
    // Nothing passes on pdsh's lines, so a word behind another prefix is the program's.
    if (length == 0 && depth == 0) length = host_length(text, line.writer);
    if (length == 0) break;
    text.remove_prefix(length);
  }
  // A bar that is drawn again has no prefix, so once there are such hosts, more may come.
  has_seen_other_line_ |= hosts_without_digits_.empty() && line.writer.node.empty() && !whole.empty();
  return whole.substr(0, whole.size() - text.size());
}

std::string_view find_inner_prefix(std::string_view text) {
  for (std::size_t at = text.find('[', 1); at != kNone; at = text.find('[', at + 1)) {
    const std::string_view rest = text.substr(at);
    Writer writer;
    const bool is_torchs = rest.starts_with("[rank") || rest.starts_with("[default");
    // A bracket of the line's own may stand just before the tag.
    const bool is_mpiruns =
        contains(rest.substr(0, rest.substr(0, kPrefixReach).find('[', 1)).substr(0, kPrefixReach), "]<std");
    if (const std::size_t length = is_torchs ? torch(rest, writer) : is_mpiruns ? mpirun(rest, writer) : 0)
      return rest.substr(0, length);
  }
  return {};
}

}  // namespace fw
