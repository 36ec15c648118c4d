#include "analysis/peaks.h"

#include <vector>

#include "core/text.h"

namespace fw {
namespace {

// From the makers' datasheets. An MI250X is two devices to software, and its row is for one of them. GeForce
// rows are for accumulation in FP32.
// clang-format off
constexpr DevicePeaks kPeaks[] = {
    {"V100-SXM2-16GB|V100-SXM2-32GB", 15.7, 0, 125, 0, 0, 900, 150, 1530},
    {"V100-PCIE-16GB|V100-PCIE-32GB", 14, 0, 112, 0, 0, 900, 0, 1367},
    {"V100S-PCIE-32GB", 16.4, 0, 130, 0, 0, 1134, 0, 1587},
    {"T4", 8.1, 0, 65, 0, 0, 300, 0, 1590},
    {"A10", 31.2, 62.5, 125, 0, 0, 600, 0, 1695},
    {"A30", 10.3, 82.6, 165, 0, 0, 933, 0, 1440},
    {"A40", 37.4, 74.8, 149.7, 0, 0, 696, 0, 1740},
    {"A100-SXM4-40GB|A100-PG509-200", 19.5, 156, 312, 0, 0, 1555, 300, 1410},
    {"A100-SXM4-80GB|PG509-210", 19.5, 156, 312, 0, 0, 2039, 300, 1410},
    {"A100-PCIE-40GB", 19.5, 156, 312, 0, 0, 1555, 0, 1410},
    {"A100 80GB PCIe", 19.5, 156, 312, 0, 0, 1935, 0, 1410},
    {"L4", 30.3, 60, 121, 242, 0, 300, 0, 2040},
    {"L40", 90.5, 90.5, 181, 362, 0, 864, 0, 2490},
    {"L40S", 91.6, 183, 362, 733, 0, 864, 0, 2490},
    {"H100 80GB HBM3|H100 SXM", 67, 494.5, 989, 1979, 0, 3350, 450, 1830},
    {"H100 PCIe", 51.2, 378, 756, 1513, 0, 2000, 0, 1620},
    {"H100 NVL", 60, 417.5, 835, 1670, 0, 3900, 0, 1545},
    {"H200", 67, 494.5, 989, 1979, 0, 4800, 450, 1830},
    {"H200 NVL", 60, 418, 836, 1670, 0, 4800, 0, 1545},
    {"H20", 44, 74, 148, 296, 0, 4000, 450, 0},
    {"H20-3e", 44, 74, 148, 296, 0, 4800, 450, 0},
    {"GH200 120GB|GH200 480GB", 67, 494.5, 989, 1979, 0, 4000, 450, 1830},
    {"GH200 144G HBM3e", 67, 494.5, 989, 1979, 0, 4800, 450, 1830},
    {"B200", 80, 1125, 2250, 4500, 9000, 8000, 900, 1856},
    {"GB200", 80, 1250, 2500, 5000, 10000, 8000, 900, 2062},
    {"B300 SXM6 AC", 80, 1125, 2250, 4500, 12600, 8000, 900, 1856},
    {"GB300", 80, 1250, 2500, 5000, 15000, 8000, 900, 0},
    {"RTX 3090", 35.6, 35.6, 71, 0, 0, 936, 0, 1695},
    {"RTX 4090", 82.6, 82.6, 165.2, 330, 0, 1008, 0, 2520},
    {"RTX 5090", 105, 105, 209.5, 419, 1676, 1792, 0, 2407},
    {"MI210", 22.6, 0, 181, 0, 0, 1638, 0, 1700},
    {"MI250X|MI250X / MI250", 23.95, 0, 191.5, 0, 0, 1640, 0, 1700},
    {"MI300X|MI300X OAM|MI300X VF|MI300X HF", 163.4, 653.7, 1307, 2610, 0, 5300, 448, 2100},
    {"MI325X", 163.4, 653.7, 1307, 2610, 0, 6000, 448, 2100},
    {"MI355X", 157.3, 0, 2500, 5000, 10100, 8000, 535.5, 2400},
};
// clang-format on

std::string plain_name(std::string_view name) {
  std::string plain = lower(trim(name));
  for (const std::string_view maker : {"nvidia ", "tesla ", "geforce ", "amd ", "instinct "}) {
    if (plain.starts_with(maker)) plain.erase(0, maker.size());
  }
  return plain;
}

}  // namespace

std::optional<double> DevicePeaks::flops(std::string_view precision) const {
  const double tera = precision == "fp32"   ? fp32
                      : precision == "tf32" ? tf32
                      : precision == "fp8"  ? fp8
                      : precision == "fp4"  ? fp4
                                            : half;
  return tera > 0 ? std::optional(tera * 1e12) : std::nullopt;
}

const DevicePeaks* find_peaks(std::string_view name) {
  const std::string wanted = plain_name(name);
  for (const DevicePeaks& peaks : kPeaks) {
    for (const std::string_view known : split(peaks.names, '|')) {
      if (lower(known) == wanted) return &peaks;
    }
  }
  return nullptr;
}

Result<void> check_device_name(std::string_view name) {
  if (find_peaks(name)) return {};
  std::vector<std::string> all, alike;
  for (const DevicePeaks& peaks : kPeaks) {
    all.emplace_back(split(peaks.names, '|')[0]);
    if (contains(lower(peaks.names), plain_name(name))) alike.push_back(all.back());
  }
  return misuse("no peak is known for {}. Give --peak-tflops, or one of: {}", quoted_excerpt(name),
                join(alike.empty() ? all : alike, ", "));
}

std::optional<double> bytes_per_value(std::string_view precision) {
  if (is_one_of(precision, {"fp32", "tf32"})) return 4;
  if (is_one_of(precision, {"bf16", "fp16"})) return 2;
  return precision == "fp8" ? std::optional(1.0) : precision == "fp4" ? std::optional(0.5) : std::nullopt;
}

}  // namespace fw
