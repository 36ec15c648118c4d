#include "query/code/thread_choice.h"

#include <limits>

#include "core/base/text.h"
#include "core/code/stack_meaning.h"

namespace fw {

Result<ThreadChoice> parse_thread_choice(const std::vector<std::string>& ranks, const std::string& role) {
  ThreadChoice choice;
  for (const std::string& text : ranks) {
    const auto rank = parse_integer(text);
    if (!rank || *rank < 0 || *rank > std::numeric_limits<int>::max())
      return misuse("a rank is a number from 0, not {}", quoted_excerpt(text));
    choice.ranks.insert(static_cast<int>(*rank));
  }
  if (role.empty()) return choice;
  for (const ThreadRole known : {ThreadRole::kMain, ThreadRole::kLoader, ThreadRole::kOther}) {
    if (thread_role_name(known) == role) choice.role = known;
  }
  return choice.role ? Result(choice)
                     : misuse("a role is main, loader or other, not {}", quoted_excerpt(role));
}

}  // namespace fw
