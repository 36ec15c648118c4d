#include "formats/prometheus/remote_write.h"

#include <snappy.h>
#include <bit>
#include <protozero/pbf_writer.hpp>

#include "core/text.h"

namespace fw {
namespace {

constexpr protozero::pbf_tag_type kSeries = 1, kLabel = 1, kSample = 2, kName = 1, kText = 2, kValue = 1,
                                  kTime = 2;

}  // namespace

std::string WriteRequest::encode_labels(const Labels& labels) {
  std::string encoded;
  protozero::pbf_writer series(encoded);
  for (const auto& [name, value] : labels) {
    if (value.empty()) continue;
    protozero::pbf_writer label(series, kLabel);
    label.add_string(kName, name);
    label.add_string(kText, printable(value));
  }
  return encoded;
}

void WriteRequest::add_sample(std::string& series, Millis time, std::uint64_t value_bits) {
  protozero::pbf_writer parent(series);
  protozero::pbf_writer sample(parent, kSample);
  sample.add_fixed64(kValue, value_bits);
  sample.add_int64(kTime, time);
  ++samples_;
  newest_ = std::max(newest_, time);
}

void WriteRequest::add(std::string_view encoded_labels, PointSpan points) {
  if (points.empty()) return;
  std::string series(encoded_labels);
  for (const Point& point : points) add_sample(series, point.time, std::bit_cast<std::uint64_t>(point.value));
  protozero::pbf_writer(plain_).add_message(kSeries, series);
}

void WriteRequest::add_end(std::string_view encoded_labels, Millis time) {
  // A signalling NaN, which would not survive as a double.
  constexpr std::uint64_t kStale = 0x7ff0000000000002;
  std::string series(encoded_labels);
  add_sample(series, time, kStale);
  protozero::pbf_writer(plain_).add_message(kSeries, series);
}

std::string WriteRequest::compressed() const {
  std::string body;
  snappy::Compress(plain_.data(), plain_.size(), &body);
  return body;
}

}  // namespace fw
