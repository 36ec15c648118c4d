#include "core/limits/limit.h"

#include <algorithm>
#include <span>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/limits/cluster.h"
#include "core/limits/devices.h"
#include "core/limits/output.h"
#include "core/limits/recording.h"
#include "core/limits/stacks.h"
#include "core/limits/tables.h"

namespace fw {
namespace {

constexpr std::string_view kLossPrefix = "limit:";

std::string with_commas(std::uint64_t number) {
  constexpr std::uint64_t kGroup = 1000;
  return number < kGroup ? std::to_string(number)
                         : fmt::format("{},{:03}", with_commas(number / kGroup), number % kGroup);
}

}  // namespace

std::string Limit::describe() const {
  return fmt::format("{} {}", unit == In::kBytes ? byte_size(static_cast<double>(most)) : with_commas(most),
                     what);
}

Error Limit::refusal() const { return fail("more than {}, which is the limit {}", describe(), name); }

void Limit::count(Losses& losses, std::int64_t amount) const {
  if (amount > 0) losses[std::string(kLossPrefix) + name] += amount;
}

std::string Limit::describe_excess(std::int64_t amount) const {
  const std::string_view noun = left_out ? left_out : "item";
  return fmt::format("Left out: {}, past the limit {} ({}).",
                     noun == "byte" ? byte_size(static_cast<double>(amount)) : counted(amount, noun), name,
                     describe());
}

const Limit* limit_of_loss(std::string_view reason) {
  if (!reason.starts_with(kLossPrefix)) return nullptr;
  const std::vector<const Limit*> all = all_limits();
  const auto found = std::ranges::find(all, reason.substr(kLossPrefix.size()), &Limit::name);
  return found == all.end() ? nullptr : *found;
}

std::vector<const Limit*> all_limits() {
  using Group = std::span<const Limit* const>;
  std::vector<const Limit*> all;
  for (const Group group : {Group(limit::kOfOutput), Group(limit::kOfTables), Group(limit::kOfDevices),
                            Group(limit::kOfRecording), Group(limit::kOfStacks), Group(limit::kOfCluster)})
    all.insert(all.end(), group.begin(), group.end());
  return all;
}

}  // namespace fw
