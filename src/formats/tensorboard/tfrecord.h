#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fw {

// TFRecord, the framing of an event file: a length, its checksum, the payload, and its checksum.

std::uint32_t masked_crc32c(std::string_view bytes);
std::string tfrecord(std::string_view payload);

}  // namespace fw
