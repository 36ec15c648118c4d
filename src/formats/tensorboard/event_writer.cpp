#include "formats/tensorboard/event_writer.h"

#include <bit>

#include "formats/tensorboard/tfrecord.h"
#include "formats/text/protobuf.h"

namespace fw {
namespace {

// Fields of Event, Summary and Summary.Value, in TensorBoard's event.proto and summary.proto.
constexpr int kEventWallTime = 1, kEventStep = 2, kEventFileVersion = 3, kEventSummary = 5;
constexpr int kSummaryValue = 1, kValueTag = 1, kValueSimple = 2;

std::string event_at(Millis time) {
  std::string event;
  protobuf::append_fixed64(event, kEventWallTime, std::bit_cast<std::uint64_t>(to_seconds(time)));
  return event;
}

}  // namespace

std::string version_event(Millis time) {
  std::string event = event_at(time);
  protobuf::append_bytes(event, kEventFileVersion, "brain.Event:2");
  return tfrecord(event);
}

std::string scalars_event(Millis time, std::int64_t step, const std::vector<TaggedScalar>& scalars) {
  std::string summary;
  for (const TaggedScalar& scalar : scalars) {
    std::string value;
    protobuf::append_bytes(value, kValueTag, scalar.tag);
    protobuf::append_fixed32(value, kValueSimple,
                             std::bit_cast<std::uint32_t>(static_cast<float>(scalar.value)));
    protobuf::append_bytes(summary, kSummaryValue, value);
  }
  std::string event = event_at(time);
  protobuf::append_varint(event, kEventStep, static_cast<std::uint64_t>(step));
  protobuf::append_bytes(event, kEventSummary, summary);
  return tfrecord(event);
}

}  // namespace fw
