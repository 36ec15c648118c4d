#include "sources/python/interpreter/evaluation_blocks.h"

#include <algorithm>
#include <optional>
#include <span>

#include "core/base/text.h"
#include "core/code/users_code.h"

namespace fw::cpython {
namespace {

using LoadedNames = std::span<const LoadedName>;

bool any_name(LoadedNames block, bool (*holds)(std::string_view)) {
  return std::ranges::any_of(block, holds, &LoadedName::name);
}

bool is_attribute(const LoadedName& one, std::string_view name) {
  return one.is_attribute && one.name == name;
}

// `rest` begins at an `eval`.
std::optional<InstructionRange> until_train(LoadedNames rest) {
  const auto end =
      std::ranges::find_if(rest, [](const LoadedName& one) { return is_attribute(one, "train"); });
  if (end == rest.end() || any_name({rest.begin(), end}, names_training)) return std::nullopt;
  return InstructionRange{rest.front().instruction, end->instruction};
}

// `rest` begins at a `no_grad`. The code that leaves a `with` has the line of its first, from Python 3.10 on.
std::optional<InstructionRange> until_block_ends(LoadedNames rest, std::span<const int> lines) {
  const std::uint32_t first = rest.front().instruction;
  const auto is_inside = [opening = lines[first]](int line) { return line > opening; };
  const auto end =
      std::find_if_not(std::find_if(lines.begin() + first, lines.end(), is_inside), lines.end(), is_inside);
  if (end == lines.end() || *end != lines[first]) return std::nullopt;
  const auto last = static_cast<std::uint32_t>(end - lines.begin());
  const LoadedNames block(rest.begin(), std::ranges::lower_bound(rest, last, {}, &LoadedName::instruction));
  if (!any_name(block, names_held_out_data) || any_name(block, names_training)) return std::nullopt;
  return InstructionRange{first, last};
}

}  // namespace

std::vector<InstructionRange> find_evaluation_blocks(LoadedNames names, std::span<const int> lines) {
  // Each may cost the recorder a search of the whole function.
  constexpr int kOpenings = 16;
  std::vector<InstructionRange> blocks;
  int openings = 0;
  for (LoadedNames rest = names; !rest.empty() && openings < kOpenings; rest = rest.subspan(1)) {
    const bool is_eval = is_attribute(rest.front(), "eval");
    if (!is_eval && !is_one_of(rest.front().name, {"no_grad", "inference_mode"})) continue;
    ++openings;
    if (const auto block = is_eval ? until_train(rest) : until_block_ends(rest, lines))
      blocks.push_back(*block);
  }
  return blocks;
}

}  // namespace fw::cpython
