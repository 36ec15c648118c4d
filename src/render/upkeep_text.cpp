#include "render/upkeep_text.h"

#include "core/text.h"
#include "render/text_table.h"

namespace fw {

std::string checks_text(const std::vector<Check>& checks, const Terminal& terminal) {
  constexpr std::size_t kStatusWidth = 9, kTitleWidth = 21;
  constexpr Colour kColours[] = {Colour::kGreen, Colour::kYellow, Colour::kDim, Colour::kRed};
  std::string out;
  for (const Check& check : checks) {
    const std::string status = terminal.paint(kColours[static_cast<int>(check.status)],
                                              pad_right(std::string(check.status_name()), kStatusWidth));
    out += terminal.wrap(status + pad_right(check.title + " ", kTitleWidth), check.detail,
                         check.status == Check::Status::kAbsent ? Colour::kDim : Colour::kPlain);
    if (!check.fix.empty())
      out += terminal.wrap(
          std::string(kStatusWidth + kTitleWidth, ' ') + terminal.paint(Colour::kCyan, "→") + " ", check.fix);
  }
  return out;
}

std::string prune_text(const PrunePlan& plan, const Terminal& terminal) {
  TextTable table({{"Id"}, {"Name"}, {"Started"}, {"State"}, figures("Size"), {"Why"}});
  double bytes = 0;
  for (const PrunePlan::Removal& removal : plan.removals) {
    const Job& job = removal.job;
    table.add({printable(job.id), clipped(job.name, 28),
               job.dated ? format_local_time(job.start).substr(0, 16) : "-",
               std::string(job_state_name(job.state)), byte_size(removal.bytes), removal.reason});
    bytes += removal.bytes;
  }
  const std::string removed = plan.removals.empty()
                                  ? "Nothing to delete."
                                  : fmt::format("{} {} ({}).", plan.is_dry_run ? "Would delete" : "Deleted",
                                                counted(std::ssize(plan.removals), "job"), byte_size(bytes));
  return (plan.removals.empty() ? "" : table.render(terminal)) +
         fmt::format("{} {} {} ({}).\n", removed, plan.is_dry_run ? "Would keep" : "Kept",
                     counted(plan.kept_jobs, "job"), byte_size(plan.kept_bytes));
}

}  // namespace fw
