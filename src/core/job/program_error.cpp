#include "core/job/program_error.h"

#include <algorithm>
#include <csignal>
#include <utility>

namespace fw {
namespace {

void add_rank(std::vector<int>& ranks, std::optional<int> rank) {
  if (!rank) return;
  const auto at = std::ranges::lower_bound(ranks, *rank);
  if (at == ranks.end() || *at != *rank) ranks.insert(at, *rank);
}

bool is_same_error(const ProgramError& a, const ProgramError& b) {
  const auto type = [](const ProgramError& error) { return error.type.substr(error.type.rfind('.') + 1); };
  return a.kind == b.kind && a.signal == b.signal && type(a) == type(b) &&
         (a.site == b.site || a.site.file.empty() || b.site.file.empty());
}

bool explains(const ProgramError& later, const ProgramError& earlier) {
  if (weight_of(later) != weight_of(earlier)) return weight_of(later) > weight_of(earlier);
  if (earlier.is_in_thread != later.is_in_thread) return earlier.is_in_thread;
  // A rank that ended without a word is the one that the others lost.
  if (earlier.kind == CrashKind::kLostPeer && later.kind == CrashKind::kChildFailed)
    return earlier.number() && earlier.number() != later.number() &&
           !std::ranges::binary_search(earlier.followers, later.number().value_or(-1));
  return earlier.kind == CrashKind::kChildFailed && later.kind == CrashKind::kLostPeer &&
         earlier.number() == later.number();
}

// The output, the launcher and the process itself each tell a part.
void complete(ProgramError& error, const ProgramError& same) {
  if (error.message.empty()) error.message = same.message;
  if (error.site.file.empty()) error.site = same.site;
  if (error.node.empty()) error.node = same.node;
  if (!error.rank) error.rank = same.rank;
  if (!error.task) error.task = same.task;
  if (!error.step) error.step = same.step;
  if (error.handled.empty()) {
    error.handled = same.handled;
    error.handled_site = same.handled_site;
  }
  error.is_fatal |= same.is_fatal;
}

}  // namespace

ErrorWeight weight_of(const ProgramError& error) {
  switch (error.kind) {
    case CrashKind::kChildFailed:
      return error.number() || error.is_in_loader_worker ? ErrorWeight::kConsequence
                                                         : ErrorWeight::kAfterword;
    case CrashKind::kLostPeer: return ErrorWeight::kConsequence;
    case CrashKind::kSignal:
      // That is how launchers end the other ranks.
      return error.signal == SIGTERM || error.signal == SIGPIPE ? ErrorWeight::kAfterword
                                                                : ErrorWeight::kCause;
    case CrashKind::kException:
    case CrashKind::kInterrupted: return error.is_in_thread ? ErrorWeight::kConsequence : ErrorWeight::kCause;
    case CrashKind::kCollectiveTimeout: return ErrorWeight::kCause;
    default: return ErrorWeight::kKnownCause;
  }
}

bool fold_error(ProgramError& cause, ProgramError later) {
  const bool replaces = explains(later, cause);
  if (replaces) std::swap(cause, later);
  const ProgramError& other = later;
  const bool is_same = is_same_error(cause, other);
  if (is_same && (!cause.number() || !other.number() || cause.number() == other.number()))
    complete(cause, other);
  for (const int rank : other.followers) add_rank(cause.followers, rank);
  if (other.kind == CrashKind::kLostPeer) add_rank(cause.followers, other.number());
  if (is_same && other.kind != CrashKind::kLostPeer) {
    add_rank(cause.alike, other.number());
    for (const int rank : other.alike) add_rank(cause.alike, rank);
  }
  for (auto* ranks : {&cause.alike, &cause.followers}) std::erase(*ranks, cause.number().value_or(-1));
  return replaces;
}

}  // namespace fw
