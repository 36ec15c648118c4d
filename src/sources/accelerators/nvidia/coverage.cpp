#include "sources/accelerators/nvidia/coverage.h"

#include <chrono>

namespace fw {

void NvmlCoverage::settle(bool has_driver, std::set<std::string> board_uuids) {
  const std::lock_guard lock(mutex_);
  has_driver_ = has_driver;
  board_uuids_ = std::move(board_uuids);
  settled_.notify_all();
}

void NvmlCoverage::note(const Tick& tick) {
  const std::lock_guard lock(mutex_);
  for (const Batch& batch : tick.batches) {
    Device& device = devices_.try_emplace(subject_identity(batch.labels), Device{batch.labels}).first->second;
    for (const Reading& reading : batch.readings) device.metrics.insert(reading.metric);
  }
}

std::optional<bool> NvmlCoverage::has_driver() {
  std::unique_lock lock(mutex_);
  settled_.wait_for(lock, std::chrono::milliseconds(300), [&] { return has_driver_.has_value(); });
  return has_driver_;
}

std::set<std::string> NvmlCoverage::board_uuids() {
  const std::lock_guard lock(mutex_);
  return board_uuids_;
}

std::optional<NvmlCoverage::Device> NvmlCoverage::device(const Labels& labels) {
  const std::lock_guard lock(mutex_);
  const auto found = devices_.find(subject_identity(labels));
  return found == devices_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace fw
