#include "features/digest/digest.h"

#include <algorithm>
#include <ctime>

namespace fw {
namespace {

constexpr Millis kWeek = 7 * kDay;
constexpr std::size_t kEarlierWeeks = 4, kChanges = 3, kRows = 10;

}  // namespace

TimeRange digest_week(std::optional<Millis> asked, Millis now) {
  const auto monday = [&](int weeks_back) {
    std::tm parts = local_parts(asked.value_or(now));
    parts.tm_mday -= (parts.tm_wday + 6) % 7 + 7 * weeks_back;
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    parts.tm_isdst = -1;
    return std::mktime(&parts) * kSecond;
  };
  return asked ? TimeRange{monday(0), monday(-1)} : TimeRange{monday(1), monday(0)};
}

Result<DigestMaker> DigestMaker::read(Database& ledger, TimeRange week, const Rules& rules) {
  auto own = read_gpu_allocations(ledger, week, rules);
  if (!own) return own.error();
  auto before = read_gpu_allocations(
      ledger, {week.start - static_cast<Millis>(kEarlierWeeks) * kWeek, week.start}, rules);
  if (!before) return before.error();
  return DigestMaker(std::move(*own), std::move(*before), rules.tariff);
}

std::vector<std::string> DigestMaker::names(const std::string& dimension) const {
  std::vector<std::string> found;
  for (const Tally& row : tally_usage(week_, {dimension}, tariff_).rows) {
    if (row.has_gpus() && !row.name.empty()) found.push_back(row.name);
  }
  return found;
}

Digest DigestMaker::make(const std::string& dimension, const std::string& name) const {
  const bool is_for_user = dimension == "user";
  const Fields where = {{dimension, name}};
  Digest digest{
      name, is_for_user,
      tally_usage(week_, {.by = is_for_user ? "job" : "user", .where = where, .limit = kRows}, tariff_),
      tally_usage(before_, {.where = where, .step = kWeek}, tariff_).trend};
  // The ledger may not reach back so far.
  digest.weeks.erase(digest.weeks.begin(), std::find_if(digest.weeks.begin(), digest.weeks.end(),
                                                        [](const Hours& week) { return week.held > 0; }));
  digest.weeks.push_back({digest.week.totals, week_.period});
  constexpr double kWorthTelling = 0.01;
  for (const auto* list : {&digest.week.waste, &digest.week.habits}) {
    for (const Waste& waste : *list) {
      if (digest.changes.size() < kChanges && waste.seconds >= kWorthTelling * digest.week.totals.held)
        digest.changes.push_back(waste);
    }
  }
  return digest;
}

}  // namespace fw
