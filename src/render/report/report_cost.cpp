#include "render/report/report_cost.h"

#include <cmath>

#include "core/base/text.h"

namespace fw {
namespace {

std::string grouped(double value) {
  std::string digits = fmt::format("{:.0f}", value);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string covering(const Hours& hours, double covered) {
  constexpr double kNearlyAll = 0.995;
  return covered >= kNearlyAll * hours.held
             ? ""
             : fmt::format(", for {} of the hours", percent(covered / hours.held));
}

}  // namespace

std::string hours_text(double seconds) {
  const double hours = seconds / to_seconds(kHour);
  return hours >= 100                ? grouped(hours)
         : hours > 0 && hours < 0.01 ? "<0.01"
                                     : short_number(std::round(hours * 100) / 100);
}

std::string gpu_hours_text(double seconds) {
  return hours_text(seconds) + (hours_text(seconds) == "1" ? " GPU-hour" : " GPU-hours");
}

std::string money_text(std::optional<double> amount, const Tariff& tariff) {
  if (!amount) return "";
  const std::string figure = *amount >= 100 ? grouped(*amount) : fmt::format("{:.2f}", *amount),
                    currency = printable(tariff.currency);
  return currency.empty() || !is_letter(currency.back()) ? currency + figure : figure + " " + currency;
}

std::string unknown_share_text(const Hours& hours) {
  return fmt::format("{} hours on shares of GPUs whose size is not known.", hours_text(hours.unknown_share));
}

std::string energy_text(const Hours& hours, const Tariff& tariff, const Vendor& vendor) {
  const auto joules = [](double value) { return format_value(value, Unit::kJoules); };
  std::vector<std::string> parts, derived;
  if (hours.gpu_energy())
    parts.push_back(fmt::format(
        "{} in the {}s alone{}{}", joules(hours.joules), vendor.noun,
        hours.estimated_joules > 0
            ? fmt::format(" ({} of it an estimate)", percent(hours.estimated_joules / hours.joules))
            : "",
        covering(hours, hours.with_joules)));
  if (hours.node_energy())
    parts.push_back(fmt::format("{} in whole nodes{}", joules(hours.node_joules),
                                covering(hours, hours.with_node_joules)));
  const auto basis = hours.site_energy();
  if (const auto total = tariff.facility_joules(basis))
    derived.push_back(fmt::format("{} at a PUE of {:g}", joules(*total), *tariff.pue));
  if (const auto grams = tariff.carbon_grams(basis))
    derived.push_back(fmt::format("{} kg CO2e at {:g} g/kWh",
                                  *grams >= 1e5 ? grouped(*grams / 1000) : short_number(*grams / 1000),
                                  *tariff.carbon_grams_per_kwh));
  if (const auto cost = tariff.energy_cost(basis))
    derived.push_back(money_text(cost, tariff) + " of electricity");
  if (parts.empty()) return "";
  const char* from = !hours.node_energy() ? "the GPUs' energy"
                     : hours.site_joules == hours.node_joules
                         ? "the nodes' energy"
                         : "the nodes' energy where known, else the GPUs'";
  return join(parts, "; ") + (derived.empty() ? "."
                                              : fmt::format(". Estimated from {}: {}.", vendor.phrase(from),
                                                            join(derived, ", ")));
}

FormattedNumber in_hours(std::optional<double> seconds) {
  return seconds ? FormattedNumber{*seconds / to_seconds(kHour), hours_text(*seconds)} : FormattedNumber{};
}
FormattedNumber in_money(std::optional<double> amount, const Tariff& tariff) {
  return {amount, money_text(amount, tariff)};
}

std::vector<SheetColumn<Hours>> hours_columns(const Tariff& tariff) {
  using H = const Hours&;
  return {{{"gpu_hours", "GPU-HOURS"}, [](H hours) { return in_hours(hours.if_sized(hours.held)); }},
          {{"measured_share", "MEASURED", Unit::kRatio}, [](H hours) { return hours.share(hours.measured); }},
          {{"activity", "ACTIVITY", Unit::kRatio}, [](H hours) { return hours.activity(); }},
          {{"useful_gpu_hours"}, [](H hours) { return in_hours(hours.if_measured(hours.useful)); }},
          {{"idle_gpu_hours", "IDLE"}, [](H hours) { return in_hours(hours.if_measured(hours.idle)); }},
          {{"small_gpu_hours", "SMALL"}, [](H hours) { return in_hours(hours.if_measured(hours.small)); }},
          {{"lost_gpu_hours", "LOST"}, [](H hours) { return in_hours(hours.lost); }},
          {{"interrupted_gpu_hours"}, [](H hours) { return in_hours(hours.interrupted); }},
          {{"hardware_gpu_hours"}, [](H hours) { return in_hours(hours.hardware); }},
          {{"wasted_gpu_hours"}, [](H hours) { return in_hours(hours.known_waste()); }},
          {{"unmeasured_gpu_hours"}, [](H hours) { return in_hours(hours.unmeasured); }},
          {{"unknown_share_hours"}, [](H hours) { return in_hours(hours.unknown_share); }},
          {{"energy_joules", "GPU ENERGY", Unit::kJoules}, [](H hours) { return hours.gpu_energy(); }},
          {{"estimated_energy_joules"},
           [](H hours) { return hours.gpu_energy() ? std::optional(hours.estimated_joules) : std::nullopt; }},
          {{"energy_share"}, [](H hours) { return hours.share(hours.with_joules); }},
          {{"node_energy_joules"}, [](H hours) { return hours.node_energy(); }},
          {{"node_energy_share"}, [](H hours) { return hours.share(hours.with_node_joules); }},
          {{"facility_energy_joules"}, [&](H hours) { return tariff.facility_joules(hours.site_energy()); }},
          {{"carbon_grams"}, [&](H hours) { return tariff.carbon_grams(hours.site_energy()); }},
          {{"energy_cost"}, [&](H hours) { return tariff.energy_cost(hours.site_energy()); }},
          {{"cost", "COST"}, [&](H hours) { return in_money(hours.if_priced(hours.cost), tariff); }},
          {{"wasted_cost"},
           [&](H hours) { return hours.known_waste() ? hours.if_priced(hours.wasted_cost) : std::nullopt; }},
          {{"hardware_cost"}, [](H hours) { return hours.if_priced(hours.hardware_cost); }},
          {{"priced_share"}, [](H hours) { return hours.share(hours.priced); }}};
}

Sheet tariff_record(const Tariff& tariff) {
  return record_of("", {{"currency", tariff.currency},
                        {"pue", tariff.pue},
                        {"carbon_grams_per_kwh", tariff.carbon_grams_per_kwh}});
}

Sheet hours_record(const Report& report) {
  Sheet sheet = sheet_of<Hours>("usage", {report.hours}, hours_columns(report.tariff));
  sheet.append_columns(tariff_record(report.tariff));
  sheet.is_record = true;
  return sheet;
}

std::string waste_line(const Report& report) {
  constexpr double kWorthTelling = 0.05, kLeastSeconds = 360;
  const Hours& hours = report.hours;
  const Tariff& tariff = report.tariff;
  const Vendor& vendor = report.assessment.vendor();
  std::vector<std::string> sentences, kinds;
  if (hours.cost >= 0.005)
    sentences.push_back(fmt::format("Its {}{} cost {}{}.", vendor.phrase(gpu_hours_text(hours.priced)),
                                    covering(hours, hours.priced).empty() ? "" : " with a price",
                                    money_text(hours.cost, tariff),
                                    tariff.currency.empty() ? ", in the currency of the site's prices" : ""));
  for (const auto& [seconds, kind] : {std::pair(hours.idle, "idle"),
                                      {hours.small, "using only a small part of the GPU"},
                                      {hours.lost, "in steps whose work was not kept"}}) {
    if (seconds >= hours.wasted() * kWorthTelling)
      kinds.push_back(fmt::format("{} {}", hours_text(seconds), vendor.phrase(kind)));
  }
  if (hours.wasted() >= std::max(kLeastSeconds, kWorthTelling * hours.held))
    sentences.push_back(fmt::format(
        "Wasted: {} of {} ({}){}.", hours_text(hours.wasted()), vendor.phrase(gpu_hours_text(hours.held)),
        join(kinds, ", "), hours.priced > 0 ? ", which cost " + money_text(hours.wasted_cost, tariff) : ""));
  if (hours.hardware >= kLeastSeconds)
    sentences.push_back(
        fmt::format("A fault of the hardware lost {}. That does not count as this job's waste.",
                    vendor.phrase(gpu_hours_text(hours.hardware))));
  if (hours.node_energy() ||
      (hours.gpu_energy() && (tariff.pue || tariff.carbon_grams_per_kwh || tariff.kilowatt_hour)))
    sentences.push_back("Energy: " + energy_text(hours, tariff, vendor));
  return join(sentences, " ");
}

}  // namespace fw
