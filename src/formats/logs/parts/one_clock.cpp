#include "formats/logs/parts/one_clock.h"

#include <algorithm>
#include "core/job/note.h"

namespace fw {
namespace {

void move(GpuLog& log, Millis offset, bool is_dated) {
  log.shift(offset);
  log.dated = is_dated;
}

const Series& longest_series(const GpuLog& log) {
  return *std::ranges::max_element(log.series, {}, [](const Series& series) { return series.points.size(); });
}

// How far its clock is ahead of the steps', where its lines stand among theirs.
std::optional<Millis> lead_over_steps(const Part& part) {
  if (part.amid_steps == 0 || part.anchor_sample >= part.samples) return std::nullopt;
  const Points& points = longest_series(*part.log).points;
  const double share = static_cast<double>(part.anchor_sample) / static_cast<double>(part.samples);
  const auto index = static_cast<std::size_t>(share * static_cast<double>(points.size()) + 1e-6);
  return points[std::min(index, points.size() - 1)].time - part.anchor_clock;
}

Millis offset_to(const Part& known, const Part& part) {
  const auto own = lead_over_steps(part), theirs = lead_over_steps(known);
  if (own && theirs) return *theirs - *own;
  // A logger that was started again with other columns goes on where it stopped.
  const bool is_later =
      part.first_line > known.last_line && part.writer == known.writer && part.name == known.name;
  return (is_later ? known.log->span.end + part.log->interval : known.log->span.start) - part.log->span.start;
}

}  // namespace

std::size_t moments_in(const GpuLog& log) {
  return log.series.empty() ? 0 : longest_series(log).points.size();
}

void put_on_one_clock(const std::vector<Part*>& parts, GpuLog& steps, const LogOptions& options) {
  if (parts.empty()) return;
  // --log-start gives every part without dates the same start.
  const auto has_own_dates = [&](const Part* part) {
    return part->log->dated && part->log->span.start != options.start;
  };
  const auto dated = std::ranges::find_if(parts, has_own_dates);
  const Part* const first = dated != parts.end() ? *dated : parts[0];
  const Part* previous = first;
  for (Part* part : parts) {
    if (part == first || has_own_dates(part)) continue;
    move(*part->log, offset_to(part->name == previous->name ? *previous : *first, *part), first->log->dated);
    previous = part;
    steps.documents.push_back(note(fmt::format(
        "The readings of {} from line {} on have no dates, and were placed by the lines around it.",
        part->name, part->first_line)));
  }
  if (steps.series.empty()) return;

  const Part* const among = *std::ranges::max_element(parts, {}, &Part::amid_steps);
  const auto lead = lead_over_steps(*among);
  const Millis offset = lead.value_or(among->log->span.end - steps.span.end);
  const char* const how = lead ? "were placed by the order of their lines" : "were taken to end together";
  if (steps.dated && !has_own_dates(first)) {
    if (first->log->dated) return;
    for (Part* part : parts) move(*part->log, -offset, steps.dated);
    steps.documents.push_back(
        note(fmt::format("The readings have no dates, so they and the steps {}.", how)));
  } else if (!steps.dated) {
    move(steps, offset, first->log->dated);
    steps.documents.push_back(
        note(fmt::format("The steps have no dates, so they and the readings {}.", how)));
  } else if (lead && !steps.span.meets(among->log->span)) {
    steps.shift(offset);
    steps.documents.push_back(note(fmt::format(
        "The steps' times are {} off those of the readings between them, and were moved to fit. Is TZ right?",
        format_duration(std::abs(offset)))));
  }
}

}  // namespace fw
