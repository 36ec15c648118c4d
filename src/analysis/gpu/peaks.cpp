#include "analysis/gpu/peaks.h"

#include <span>
#include <vector>

#include "core/base/text.h"
#include "core/hardware/amd_models.h"

namespace fw {
namespace {

// From the makers' data sheets and white papers. An MI250 or MI250X is two devices to software, and its row
// is for one of them. GeForce rows are for accumulation in FP32. There, and on some other cards, the peak is
// a part of what the chip's Tensor Cores can do, so their activity need not reach 100%: those have no
// reference clock.
// clang-format off
constexpr DevicePeaks kPeaks[] = {
    {"V100-SXM2-16GB|V100-SXM2-32GB", 15.7, 0, 125, 0, 0, 900, 150, 1530},
    {"V100-PCIE-16GB|V100-PCIE-32GB", 14, 0, 112, 0, 0, 900, 0, 1367},
    {"V100S-PCIE-32GB", 16.4, 0, 130, 0, 0, 1134, 0, 1587},
    {"T4", 8.1, 0, 65, 0, 0, 300, 0, 1590},
    {"A10", 31.2, 62.5, 125, 0, 0, 600, 0, 1695},
    {"A10G", 35, 35, 70, 0, 0, 600, 0, 0},
    {"A30", 10.3, 82.6, 165, 0, 0, 933, 0, 1440},
    {"A40", 37.4, 74.8, 149.7, 0, 0, 696, 0, 1740},
    {"A100-SXM4-40GB|A100-PG509-200", 19.5, 156, 312, 0, 0, 1555, 300, 1410},
    {"A100-SXM4-80GB|PG509-210", 19.5, 156, 312, 0, 0, 2039, 300, 1410},
    {"A100-PCIE-40GB", 19.5, 156, 312, 0, 0, 1555, 0, 1410},
    {"A100 80GB PCIe", 19.5, 156, 312, 0, 0, 1935, 0, 1410},
    {"A800-SXM4-40GB", 19.5, 156, 312, 0, 0, 1555, 200, 1410},
    {"A800-SXM4-80GB", 19.5, 156, 312, 0, 0, 2039, 200, 1410},
    {"A800 40GB Active", 19.5, 156, 312, 0, 0, 1555, 0, 1410},
    {"A800 80GB PCIe|A800 80GB PCIe LC", 19.5, 156, 312, 0, 0, 1935, 0, 1410},
    {"L4", 30.3, 60, 121, 242, 0, 300, 0, 2040},
    {"L20", 59.8, 59.8, 119.5, 239, 0, 864, 0, 0},
    {"L40", 90.5, 90.5, 181, 362, 0, 864, 0, 0},
    {"L40S", 91.6, 183, 362, 733, 0, 864, 0, 2490},
    {"H100 80GB HBM3|H100 SXM", 67, 494.5, 989, 1979, 0, 3350, 450, 1830},
    {"H100 PCIe|H800 PCIe", 51.2, 378, 756, 1513, 0, 2000, 0, 1620},
    {"H100 NVL|H800 NVL", 60, 417.5, 835, 1670, 0, 3900, 0, 1545},
    {"H800", 67, 494.5, 989, 1979, 0, 3350, 200, 1830},
    {"H200", 67, 494.5, 989, 1979, 0, 4800, 450, 1830},
    {"H200 NVL", 60, 418, 836, 1670, 0, 4800, 0, 1545},
    {"H20", 44, 74, 148, 296, 0, 4000, 450, 0},
    {"H20-3e", 44, 74, 148, 296, 0, 4800, 450, 0},
    {"GH200 120GB|GH200 480GB", 67, 494.5, 989, 1979, 0, 4000, 450, 1830},
    {"GH200 144G HBM3e", 67, 494.5, 989, 1979, 0, 4800, 450, 1830},
    {"B200", 80, 1125, 2250, 4500, 9000, 7700, 900, 1856},
    {"GB200", 80, 1250, 2500, 5000, 10000, 8000, 900, 2062},
    {"B300 SXM6 AC", 80, 1125, 2250, 4500, 12600, 7700, 900, 1856},
    {"GB300", 80, 1250, 2500, 5000, 15000, 8000, 900, 0},
    {"GB10", 0, 0, 0, 0, 500, 273, 0, 0},
    {"RTX A4000", 19.2, 38.3, 76.7, 0, 0, 448, 0, 1560},
    {"RTX A5000", 27.8, 55.6, 111.1, 0, 0, 768, 0, 1695},
    {"RTX A6000", 38.7, 77.4, 154.8, 0, 0, 768, 0, 1800},
    {"RTX 6000 Ada Generation", 91.1, 182.1, 364.2, 728.5, 0, 960, 0, 2505},
    {"RTX PRO 6000 Blackwell Server Edition", 120, 234, 468, 936, 1872, 1597, 0, 2430},
    {"RTX PRO 6000 Blackwell Workstation Edition", 126, 251.9, 503.8, 1007.6, 2015.2, 1792, 0, 2617},
    {"RTX PRO 6000 Blackwell Max-Q Workstation Edition", 109.7, 219.5, 438.9, 877.9, 1755.7, 1792, 0, 2280},
    {"RTX 3090", 35.6, 35.6, 71, 0, 0, 936, 0, 0},
    {"RTX 4080", 48.7, 48.7, 97.5, 194.9, 0, 717, 0, 0},
    {"RTX 4090", 82.6, 82.6, 165.2, 330, 0, 1008, 0, 0},
    {"RTX 4090 D", 73.5, 73.5, 147, 294, 0, 1008, 0, 0},
    {"RTX 5080", 56.3, 56.3, 112.6, 225.1, 900.4, 960, 0, 0},
    {"RTX 5090", 105, 105, 209.5, 419, 1676, 1792, 0, 0},
    {"RTX 5090 D", 105, 105, 209.5, 0, 1187.5, 1792, 0, 0},
    {"RTX 5090 D v2", 105, 105, 209.5, 0, 1187.5, 1344, 0, 0},
    {"MI100", 23.1, 0, 184.6, 0, 0, 1228, 0, 1502, 92.3},
    {"MI210", 22.6, 0, 181, 0, 0, 1638, 0, 1700},
    {"MI250", 22.6, 0, 181, 0, 0, 1638, 0, 1700},
    {"MI250X", 23.95, 0, 191.5, 0, 0, 1640, 0, 1700},
    {"MI300A", 122.6, 490.3, 980.6, 1961, 0, 5300, 0, 2100},
    {"MI300X", 163.4, 653.7, 1307, 2610, 0, 5300, 448, 2100},
    {"MI325X", 163.4, 653.7, 1307, 2610, 0, 6000, 448, 2100},
    {"MI350X", 144.2, 0, 2300, 4600, 9200, 8000, 535.5, 2200},
    {"MI355X", 157.3, 0, 2500, 5000, 10100, 8000, 535.5, 2400},
};

struct DefaultPower {
  double watts;
  std::string_view names;
};

// The limits that cards are shipped with, from the same sheets. Left out are those that differ from one
// machine to the next (laptops, Grace Hopper, H20), and those that cover a CPU or two dies.
constexpr DefaultPower kDefaultPowers[] = {
    {70, "T4"},
    {72, "L4"},
    {140, "RTX A4000"},
    {150, "A10"},
    {165, "A30"},
    {170, "RTX 3060"},
    {200, "RTX 3060 Ti|RTX 4070"},
    {220, "RTX 3070"},
    {230, "RTX A5000"},
    {240, "A800 40GB Active"},
    {250, "P40|P100-PCIE-12GB|P100-PCIE-16GB|V100-PCIE-16GB|V100-PCIE-32GB|V100S-PCIE-32GB|A100-PCIE-40GB"},
    {250, "GTX 1080 Ti|RTX 2080 Ti|RTX 5070"},
    {300, "P100-SXM2-16GB|V100-SXM2-16GB|V100-SXM2-32GB|A10G|A40|A100 80GB PCIe|A800 80GB PCIe|A800 80GB PCIe LC|L40"},
    {300, "RTX A6000|RTX 6000 Ada Generation|RTX PRO 6000 Blackwell Max-Q Workstation Edition|RTX 5070 Ti|MI100|MI210"},
    {320, "RTX 3080|RTX 4080"},
    {350, "L40S|H100 PCIe|H800 PCIe|RTX 3080 Ti|RTX 3090"},
    {360, "RTX 5080"},
    {400, "A100-SXM4-40GB|A100-SXM4-80GB|A800-SXM4-40GB|A800-SXM4-80GB|H100 NVL|H800 NVL"},
    {425, "RTX 4090 D"},
    {450, "RTX 3090 Ti|RTX 4090"},
    {575, "RTX 5090|RTX 5090 D|RTX 5090 D v2"},
    {600, "H200 NVL|RTX PRO 6000 Blackwell Server Edition|RTX PRO 6000 Blackwell Workstation Edition"},
    {700, "H100 80GB HBM3|H100 SXM|H800|H200"},
    {750, "MI300X"},
    {1000, "B200|MI325X|MI350X"},
    {1100, "B300 SXM6 AC"},
    {1200, "GB200"},
    {1400, "GB300|MI355X"},
};
// clang-format on

std::string plain_name(std::string_view name) {
  std::string plain = lower(trim(name));
  for (const std::string_view maker : {"nvidia ", "tesla ", "geforce ", "amd ", "instinct "}) {
    if (plain.starts_with(maker)) plain.erase(0, maker.size());
  }
  return plain;
}

template <class Row>
const Row* row_named(std::span<const Row> rows, std::string_view name) {
  const InstinctModel* instinct = instinct_named(name);
  const std::string wanted = plain_name(instinct ? instinct->name : name);
  for (const Row& row : rows) {
    for (const std::string_view known : split(row.names, '|')) {
      if (lower(known) == wanted) return &row;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<double> DevicePeaks::flops(std::string_view precision) const {
  const double tera = precision == "fp32"               ? fp32
                      : precision == "tf32"             ? tf32
                      : precision == "fp8"              ? fp8
                      : precision == "fp4"              ? fp4
                      : precision == "bf16" && bf16 > 0 ? bf16
                                                        : half;
  return tera > 0 ? std::optional(tera * 1e12) : std::nullopt;
}

const DevicePeaks* find_peaks(std::string_view name) { return row_named<DevicePeaks>(kPeaks, name); }

std::optional<double> default_power_limit(std::string_view name) {
  const auto* row = row_named<DefaultPower>(kDefaultPowers, name);
  return row ? std::optional(row->watts) : std::nullopt;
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
