#include "formats/training/tensorboard.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/text.h"
#include "core/limits/output.h"
#include "formats/tensorboard/tfrecord.h"
#include "formats/text/protobuf.h"
#include "formats/training/lines/plain_print.h"

namespace fw {
namespace {

using protobuf::Field;
using protobuf::fields_of;
using protobuf::Wire;

constexpr std::size_t kHeaderSize = 12, kChecksumSize = 4;

template <class Number>
Number little_endian(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

bool has_checksum(std::string_view data, std::string_view stored) {
  return masked_crc32c(data) == little_endian<std::uint32_t>(stored);
}

// TensorFlow 2 writes a scalar as a tensor, raw or as a packed list of one.
std::optional<double> scalar_of(std::string_view tensor) {
  constexpr int kFloat = 1, kDouble = 2;
  std::uint64_t type = 0;
  std::string_view content;
  for (const Field& field : fields_of(tensor)) {
    if (field.is(1, Wire::kVarint)) type = field.bits;
    if (field.number >= 4 && field.number <= 6 && field.wire == Wire::kBytes) content = field.bytes;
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
bool read_value(std::string_view value, StepRecord& record) {
  std::string tag;
  std::optional<double> number;
  for (const Field& field : fields_of(value)) {
    if (field.is(1, Wire::kBytes)) tag = lower(field.bytes);
    if (field.is(2, Wire::kFixed32)) number = std::bit_cast<float>(static_cast<std::uint32_t>(field.bits));
    if (field.is(8, Wire::kBytes)) number = scalar_of(field.bytes);
  }
  if (!number || contains(tag, " vs ")) return false;

  const auto* known =
      std::find_if(std::begin(kTags), std::end(kTags), [&](const KnownTag& one) { return one.tag == tag; });
  if (known != std::end(kTags)) record.*known->field = *number * known->scale;
  if (is_grad_norm(tag)) record.grad_norm = number;
  if (known == std::end(kTags)) record.add_number(tag, *number);
  return true;
}

std::optional<StepRecord> read_event(std::string_view payload) {
  StepRecord record{.step = 0};
  bool has_scalar = false;
  for (const Field& field : fields_of(payload)) {
    if (field.is(1, Wire::kFixed64)) record.set("time", std::bit_cast<double>(field.bits));
    if (field.is(2, Wire::kVarint)) record.step = static_cast<double>(static_cast<std::int64_t>(field.bits));
    for (const Field& value : fields_of(field.number == 5 ? field.bytes : ""))
      has_scalar |= value.is(1, Wire::kBytes) && read_value(value.bytes, record);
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
    if (length <= limit::kEventRecord.most && rest.size() < kHeaderSize + length + kChecksumSize) break;
    to_skip_ = std::min(length, std::uint64_t{1} << 60) + kHeaderSize + kChecksumSize;
    // Such records hold images and graphs.
    if (length > limit::kEventRecord.most) {
      limit::kEventRecord.count(losses);
      continue;
    }
    const std::string_view payload = rest.substr(kHeaderSize, length);
    try {
      if (!has_checksum(payload, rest.substr(kHeaderSize + length))) throw protobuf::Malformed();
      if (const auto record = read_event(payload)) take_(*record);
    } catch (const protobuf::Malformed&) {
      ++losses[loss::kDamagedLine];
    }
  }
  pending_ = std::string(rest);
}

}  // namespace fw
