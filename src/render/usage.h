#pragma once

#include "query/report.h"
#include "query/usage/idle_jobs.h"
#include "query/usage/usage.h"
#include "render/sheet.h"

namespace fw {

// "1,240", "12.5".
std::string hours_text(double seconds);
std::string gpu_hours_text(double seconds);
// "$1,240", "12.50 EUR". Empty for no amount.
std::string money_text(std::optional<double> amount, const Tariff& tariff);
std::string unknown_share_text(const Hours& hours);
// Each figure with what it covers. Empty where none was measured.
std::string energy_text(const Hours& hours, const Tariff& tariff, const Vendor& vendor = vendor::kNvidia);

// A job's share of the report: its JSON, and what the hours and the waste cost in a line.
Sheet hours_record(const Report& report);
std::string waste_line(const Report& report);

using WriteText = std::function<Result<void>(std::string_view)>;
std::string usage_text(const Usage& usage, const Terminal& terminal);
Result<void> write_usage_csv(const Usage& usage, const WriteText& write);
Result<void> write_usage_json(const Usage& usage, const WriteText& write);
std::string usage_json(const Usage& usage);

// `outcomes` has one for each job, where something was done about them.
struct IdleOutcome {
  std::string action, detail;
};
Answer idle_answer(const IdleJobs& idle, Millis least, const std::vector<IdleOutcome>& outcomes,
                   const Tariff& tariff, const Terminal& terminal);

}  // namespace fw
