#include "analysis/usage/tariff.h"

#include "core/text.h"

namespace fw {
namespace {

constexpr double kJoulesInAKilowattHour = 3.6e6;

// So that "a10" is not found in "a100".
bool holds_words(const std::string& name, const std::string& part) {
  const auto is_inside_a_word = [&](std::size_t at) {
    return at < name.size() && (is_letter(name[at]) || is_digit(name[at]));
  };
  for (std::size_t at = name.find(part); at != std::string::npos; at = name.find(part, at + 1)) {
    if (!is_inside_a_word(at - 1) && !is_inside_a_word(at + part.size())) return true;
  }
  return false;
}

std::optional<double> per_kilowatt_hour(const Tariff& tariff, std::optional<double> joules,
                                        std::optional<double> rate) {
  return joules && rate ? std::optional(*joules * tariff.pue.value_or(1) / kJoulesInAKilowattHour * *rate)
                        : std::nullopt;
}

}  // namespace

std::optional<double> Tariff::price_of(const std::string& model) const {
  std::optional<double> price = gpu_hour;
  std::size_t longest = 0;
  for (const auto& [part, own] : models) {
    if (part.size() <= longest || !holds_words(lower(model), lower(part))) continue;
    longest = part.size();
    price = own;
  }
  return price;
}

std::optional<double> Tariff::facility_joules(std::optional<double> joules) const {
  return joules && pue ? std::optional(*joules * *pue) : std::nullopt;
}

std::optional<double> Tariff::carbon_grams(std::optional<double> joules) const {
  return per_kilowatt_hour(*this, joules, carbon_grams_per_kwh);
}

std::optional<double> Tariff::energy_cost(std::optional<double> joules) const {
  return per_kilowatt_hour(*this, joules, kilowatt_hour);
}

}  // namespace fw
