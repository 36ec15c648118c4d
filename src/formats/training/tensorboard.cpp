#include "formats/training/tensorboard.h"

#include <boost/crc.hpp>
#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/text.h"

namespace fw {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr std::size_t kHeaderSize = 12, kChecksumSize = 4;
constexpr std::uint64_t kLargestRead = 1 << 20;  // Larger records hold images and graphs.

template <class Number>
Number little_endian(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

bool has_checksum(std::string_view data, std::string_view stored) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> castagnoli;
  castagnoli.process_bytes(data.data(), data.size());
  return std::rotr(static_cast<std::uint32_t>(castagnoli.checksum()), 15) + 0xA282EAD8U ==
         little_endian<std::uint32_t>(stored);
}

std::string_view as_text(protozero::data_view view) { return {view.data(), view.size()}; }

// TensorFlow 2 writes a scalar as a tensor, raw or as a packed list of one.
std::optional<double> scalar_of(pbf_reader tensor) {
  constexpr int kFloat = 1, kDouble = 2;
  int type = 0;
  std::string_view content;
  while (tensor.next()) {
    if (tensor.tag() == 1 && tensor.has_wire_type(pbf_wire_type::varint)) {
      type = tensor.get_enum();
    } else if (tensor.tag() >= 4 && tensor.tag() <= 6 &&
               tensor.has_wire_type(pbf_wire_type::length_delimited)) {
      content = as_text(tensor.get_view());
    } else {
      tensor.skip();
    }
  }
  if (type == kFloat && content.size() == sizeof(float)) return little_endian<float>(content);
  return type == kDouble && content.size() == sizeof(double) ? std::optional(little_endian<double>(content))
                                                             : std::nullopt;
}

struct KnownTag {
  std::string_view tag;
  std::optional<double> StepRecord::* field;
  double scale = 1;
};

using S = StepRecord;
constexpr KnownTag kTags[] = {{"throughput(tps)", &S::tokens_rate_per_gpu},
                              {"wps", &S::tokens_rate_per_gpu},
                              {"tflops", &S::flops_per_gpu, 1e12},
                              {"mfu(%)", &S::mfu, 0.01},
                              {"time_metrics/end_to_end(s)", &S::seconds},
                              {"iteration-time", &S::seconds},
                              {"train_step_timing in s", &S::seconds},
                              {"time_metrics/data_loading(%)", &S::wait_share, 0.01},
                              {"batch-size", &S::batch},
                              {"loss_metrics/global_avg_loss", &S::loss},
                              {"loss", &S::loss},
                              {"train/loss", &S::loss},
                              {"loss/train", &S::loss},
                              {"train_loss", &S::loss},
                              {"train_loss_step", &S::loss},
                              {"lm loss", &S::loss},
                              {"reduced_train_loss", &S::loss}};

// Returns whether it is a scalar that counts by steps.
bool read_value(pbf_reader value, StepRecord& record) {
  std::string tag;
  std::optional<double> number;
  while (value.next()) {
    if (value.tag() == 1 && value.has_wire_type(pbf_wire_type::length_delimited)) {
      tag = lower(as_text(value.get_view()));
    } else if (value.tag() == 2 && value.has_wire_type(pbf_wire_type::fixed32)) {
      number = value.get_float();
    } else if (value.tag() == 8 && value.has_wire_type(pbf_wire_type::length_delimited)) {
      number = scalar_of(value.get_message());
    } else {
      value.skip();
    }
  }
  if (!number || contains(tag, " vs ")) return false;

  const auto* known =
      std::find_if(std::begin(kTags), std::end(kTags), [&](const KnownTag& one) { return one.tag == tag; });
  if (known != std::end(kTags)) record.*known->field = *number * known->scale;
  if (known == std::end(kTags)) record.add_number(tag, *number);
  return true;
}

std::optional<StepRecord> read_event(std::string_view payload) {
  StepRecord record{.step = 0};
  bool has_scalar = false;
  for (pbf_reader event(payload.data(), payload.size()); event.next();) {
    if (event.tag() == 1 && event.has_wire_type(pbf_wire_type::fixed64)) {
      record.set("time", event.get_double());
    } else if (event.tag() == 2 && event.has_wire_type(pbf_wire_type::varint)) {
      record.step = static_cast<double>(event.get_int64());
    } else if (event.tag() == 5 && event.has_wire_type(pbf_wire_type::length_delimited)) {
      for (pbf_reader summary = event.get_message(); summary.next(1, pbf_wire_type::length_delimited);)
        has_scalar |= read_value(summary.get_message(), record);
    } else {
      event.skip();
    }
  }
  return has_scalar ? std::optional(std::move(record)) : std::nullopt;
}

}  // namespace

bool starts_event_file(std::string_view bytes) {
  return bytes.size() >= kHeaderSize && has_checksum(bytes.substr(0, 8), bytes.substr(8));
}

void EventFileReader::feed(std::string_view bytes, Losses& losses) {
  if (is_lost_) return;
  std::string_view rest = pending_.append(bytes);
  while (true) {
    const std::uint64_t skipped = std::min<std::uint64_t>(to_skip_, rest.size());
    rest.remove_prefix(skipped);
    to_skip_ -= skipped;
    if (rest.size() < kHeaderSize) break;
    is_lost_ = !starts_event_file(rest);
    if (is_lost_) {
      ++losses[loss::kDamagedLine];
      rest = {};
      break;
    }
    const auto length = little_endian<std::uint64_t>(rest);
    if (length <= kLargestRead && rest.size() < kHeaderSize + length + kChecksumSize) break;
    to_skip_ = std::min(length, std::uint64_t{1} << 60) + kHeaderSize + kChecksumSize;
    if (length > kLargestRead) continue;
    const std::string_view payload = rest.substr(kHeaderSize, length);
    try {
      if (!has_checksum(payload, rest.substr(kHeaderSize + length))) throw protozero::exception();
      if (const auto record = read_event(payload)) take_(*record);
    } catch (const protozero::exception&) {
      ++losses[loss::kDamagedLine];
    }
  }
  pending_ = std::string(rest);
}

}  // namespace fw
