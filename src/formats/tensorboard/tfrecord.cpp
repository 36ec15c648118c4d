#include "formats/tensorboard/tfrecord.h"

#include <boost/crc.hpp>

#include <bit>

namespace fw {
namespace {

template <class Number>
std::string little_endian_bytes(Number value) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string with_checksum(std::string_view bytes) {
  return std::string(bytes) + little_endian_bytes(masked_crc32c(bytes));
}

}  // namespace

std::uint32_t masked_crc32c(std::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> castagnoli;
  castagnoli.process_bytes(bytes.data(), bytes.size());
  return std::rotr(static_cast<std::uint32_t>(castagnoli.checksum()), 15) + 0xA282EAD8U;
}

std::string tfrecord(std::string_view payload) {
  return with_checksum(little_endian_bytes<std::uint64_t>(payload.size())) + with_checksum(payload);
}

}  // namespace fw
