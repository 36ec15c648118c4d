#include "store/recording/column_codec.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "store/recording/compression.h"

namespace fw {
namespace {

constexpr std::uint8_t kPlainPlanes = 1;
constexpr std::uint8_t kZstdPlanes = 2;
constexpr std::size_t kTooSmallToCompress = 24;

template <std::size_t Width>
void add_up(const char* planes, std::uint64_t running, std::span<std::int64_t> values) {
  const std::size_t count = values.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    std::uint64_t delta = 0;
#pragma GCC unroll 8
    for (std::size_t plane = 0; plane != Width; ++plane)
      delta |= std::uint64_t{static_cast<unsigned char>(planes[plane * count + i])} << (8 * plane);
    running += static_cast<std::uint64_t>(bytes::unzigzag(delta));
    values[i] = static_cast<std::int64_t>(running);
  }
}

}  // namespace

std::int64_t quantize(double value, double precision) {
  if (precision == 0) return std::bit_cast<std::int64_t>(value);
  return std::llround(std::clamp(value / precision, -0x1p62, 0x1p62));
}

Restorer::Restorer(double precision) : precision_(precision) {
  const double steps = precision > 0 ? std::round(1 / precision) : 0;
  if (precision < 1 && std::abs(steps * precision - 1) < 1e-9) steps_per_unit_ = steps;
}

double restore(std::int64_t stored, double precision) { return Restorer(precision)(stored); }

void append_column(std::string& out, std::span<const std::int64_t> values) {
  std::vector<std::uint64_t> deltas(values.size() - 1);
  std::uint64_t all_bits = 0;
  for (std::size_t i = 0; i < deltas.size(); ++i) {
    deltas[i] = bytes::zigzag(static_cast<std::int64_t>(static_cast<std::uint64_t>(values[i + 1]) -
                                                        static_cast<std::uint64_t>(values[i])));
    all_bits |= deltas[i];
  }
  const std::size_t width = (std::bit_width(all_bits) + 7) / 8;
  std::string planes(width * deltas.size(), '\0');
  for (std::size_t plane = 0; plane < width; ++plane) {
    for (std::size_t i = 0; i < deltas.size(); ++i)
      planes[plane * deltas.size() + i] = static_cast<char>(deltas[i] >> (8 * plane));
  }
  const std::string packed = planes.size() > kTooSmallToCompress ? zstd_compress(planes) : "";
  const bool use_packed = !packed.empty() && packed.size() < planes.size();

  std::string data;
  bytes::put_signed(data, values[0]);
  bytes::put_fixed(data, width, 1);
  data += use_packed ? packed : planes;
  bytes::put_fixed(out, use_packed ? kZstdPlanes : kPlainPlanes, 1);
  bytes::put_varint(out, data.size());
  out += data;
}

EncodedColumn EncodedColumn::read(bytes::Reader& reader) {
  const auto number = static_cast<std::uint8_t>(reader.fixed(1));
  return {number, reader.take(reader.varint())};
}

bool EncodedColumn::has_known_codec() const { return codec == kPlainPlanes || codec == kZstdPlanes; }

bool EncodedColumn::decode(std::span<std::int64_t> values) const {
  constexpr std::array kByWidth = {add_up<0>, add_up<1>, add_up<2>, add_up<3>, add_up<4>,
                                   add_up<5>, add_up<6>, add_up<7>, add_up<8>};
  bytes::Reader reader(data);
  const std::int64_t first = reader.signed_varint();
  const std::size_t width = reader.fixed(1);
  if (!reader.ok() || !has_known_codec() || width >= kByWidth.size() || values.empty()) return false;
  const std::size_t steps = values.size() - 1;
  std::string unpacked(codec == kZstdPlanes ? width * steps : 0, '\0');
  if (codec == kZstdPlanes && !zstd_decompress(reader.rest(), unpacked)) return false;
  const std::string_view planes = codec == kZstdPlanes ? unpacked : reader.rest();
  if (planes.size() != width * steps) return false;
  values[0] = first;
  kByWidth[width](planes.data(), first, values.subspan(1));
  return true;
}

}  // namespace fw
