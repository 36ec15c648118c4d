#include "formats/amd/gpu_metrics.h"

#include <algorithm>

#include "core/gpu_flags.h"
#include "core/units.h"

namespace fw {
namespace {

// Where each field is; 0 where a version has none.
struct Layout {
  unsigned first_revision, last_revision;
  std::size_t edge, hotspot, memory_temperature, power, activity, memory_activity, energy, ticks, power_ticks,
      socket_ticks, memory_ticks, pcie_width, pcie_replays, xgmi_read, xgmi_written, core_clock, memory_clock,
      throttlers;
};

// clang-format off
constexpr Layout kLayouts[] = {
  {1, 2, 4, 6, 8, 22, 16, 18, 24,  0,  0,  0,  0,  74,   0,   0,   0,  54,  58,   0},
  {3, 3, 4, 6, 8, 22, 16, 18, 24,  0,  0,  0,  0,  74,   0,   0,   0,  54,  58, 112},
  {4, 4, 0, 4, 6, 10, 12, 14, 24,  0,  0,  0,  0,  48,  88, 104, 168, 240, 280,   0},
  {5, 5, 0, 4, 6, 10, 12, 14, 88,  0,  0,  0,  0, 112, 152, 176, 240, 312, 352,   0},
  {6, 6, 0, 4, 6, 10, 12, 14, 16, 32, 40, 44, 52,  60, 104, 128, 192, 264, 304,   0},
  {7, 8, 0, 4, 6, 10, 12, 14, 24, 40, 48, 52, 60,  68, 112, 136, 200, 296, 336,   0},
};
// clang-format on

// Empty for a field of all ones, which is how the driver says "unsupported".
std::optional<std::uint64_t> field_at(std::string_view bytes, std::size_t offset, std::size_t width) {
  if (offset == 0 || offset + width > bytes.size()) return std::nullopt;
  const std::string_view field = bytes.substr(offset, width);
  if (field.find_first_not_of('\xff') == std::string_view::npos) return std::nullopt;
  std::uint64_t value = 0;
  for (std::size_t i = width; i-- > 0;) value = value << 8 | static_cast<unsigned char>(field[i]);
  return value;
}

std::optional<double> xgmi_total(std::string_view bytes, std::size_t offset) {
  constexpr std::size_t kLinks = 8;
  std::optional<double> total;
  for (std::size_t link = 0; offset != 0 && link < kLinks; ++link) {
    if (const auto kibibytes = field_at(bytes, offset + 8 * link, 8))
      total = total.value_or(0) + static_cast<double>(*kibibytes) * kKiB;
  }
  return total;
}

// From the driver's chip-independent bits: power and current limits are below bit 32, heat from there to 47.
double throttle_reasons(std::uint64_t throttlers, const AmdMetrics& metrics) {
  constexpr std::uint64_t kPowerAndCurrent = 0xffffffff, kHeat = 0xffffULL << 32;
  // RDNA 3 cards keep the hotspot bit set while cold and idle.
  constexpr double kWarmEnough = 85;
  const bool is_warm = std::max(metrics.hotspot_temperature, metrics.memory_temperature) >= kWarmEnough;
  return static_cast<double>((throttlers & kPowerAndCurrent ? throttle::kPowerCap : 0) |
                             (throttlers & kHeat && is_warm ? throttle::kSoftwareThermal : 0));
}

}  // namespace

AmdMetrics parse_gpu_metrics(std::string_view bytes) {
  if (bytes.size() < 4 || bytes[2] != 1) return {};
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  const auto* layout = std::find_if(std::begin(kLayouts), std::end(kLayouts), [&](const Layout& known) {
    return byte(3) >= known.first_revision && byte(3) <= known.last_revision;
  });
  if (layout == std::end(kLayouts)) return {};
  bytes = bytes.substr(0, byte(0) | byte(1) << 8);
  const auto read = [&](std::size_t offset, std::size_t width, double times = 1, double over = 1) {
    const auto value = field_at(bytes, offset, width);
    return value ? std::optional(static_cast<double>(*value) * times / over) : std::nullopt;
  };
  AmdMetrics metrics{.utilization = read(layout->activity, 2, 1, 100),
                     .memory_busy = read(layout->memory_activity, 2, 1, 100),
                     .power = read(layout->power, 2),
                     // The counter's unit is stated only from version 1.4 on.
                     .energy = layout->first_revision >= 4 ? read(layout->energy, 8, 0x1p-16) : std::nullopt,
                     .edge_temperature = read(layout->edge, 2),
                     .hotspot_temperature = read(layout->hotspot, 2),
                     .memory_temperature = read(layout->memory_temperature, 2),
                     .core_clock = read(layout->core_clock, 2, 1e6),
                     .memory_clock = read(layout->memory_clock, 2, 1e6),
                     .pcie_width = read(layout->pcie_width, 2),
                     .pcie_replays = read(layout->pcie_replays, 8),
                     .xgmi_read = xgmi_total(bytes, layout->xgmi_read),
                     .xgmi_written = xgmi_total(bytes, layout->xgmi_written),
                     .ticks = read(layout->ticks, 4),
                     .power_limited_ticks = read(layout->power_ticks, 4),
                     .socket_hot_ticks = read(layout->socket_ticks, 4),
                     .memory_hot_ticks = read(layout->memory_ticks, 4)};
  if (const auto throttlers = field_at(bytes, layout->throttlers, 8))
    metrics.throttle_reasons = throttle_reasons(*throttlers, metrics);
  return metrics;
}

}  // namespace fw
