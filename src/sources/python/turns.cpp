#include "sources/python/turns.h"

#include <algorithm>

namespace fw {
namespace {

constexpr double kSeldom = 0.04;

bool is_likely_worker(const JobMember& member) {
  if (member.part) return member.part->role == ThreadRole::kLoader;
  return member.origin == Origin::kChild;
}

}  // namespace

Turns::Turns(const std::vector<JobMember*>& members) {
  constexpr double kOneLoader = 0.3, kLoadersOfRank = 0.6, kLauncher = 0.2;
  double ranks = 0, loaders = 0;
  for (const JobMember* member : members) {
    ranks += member->part && member->part->role == ThreadRole::kMain ? 1 : 0;
    loaders += is_likely_worker(*member) ? 1 : 0;
  }
  of_loader_ = std::min(kOneLoader, kLoadersOfRank * std::max(1.0, ranks) / std::max(1.0, loaders));
  of_launcher_ = ranks > 0 ? kLauncher : 1;
}

double Turns::of(const JobMember& member) const {
  if (is_likely_worker(member)) return !member.was_read && awaits_children(*member.parent) ? 1 : of_loader_;
  if (!member.part || member.part->role == ThreadRole::kMain) return 1;
  return member.has_ranks || member.origin == Origin::kLauncher ? of_launcher_ : kSeldom;
}

double Turns::of_threads(Millis since_last_round) {
  constexpr double kSlowest = 10 * kSecond;
  return std::max(kSeldom, static_cast<double>(since_last_round) / kSlowest);
}

}  // namespace fw
