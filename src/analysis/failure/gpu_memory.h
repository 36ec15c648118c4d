#pragma once

#include <optional>
#include <string_view>

#include "analysis/failure/end_evidence.h"

namespace fw {

// The figures of an allocator's message, in bytes.
struct AllocatorReport {
  std::optional<double> requested, capacity, free;
  std::optional<double> allocated, unallocated;  // Of what PyTorch has reserved.
  std::optional<double> allowed;                 // By set_per_process_memory_fraction.
};

// PyTorch's wordings since 1.0, and XLA's.
AllocatorReport read_allocator_report(std::string_view message);

// Says whether the memory grew, spiked, was fragmented or was another's, and what to do about that.
void explain_gpu_memory(const EndEvidence& end, const ProgramError& error, JobFailure& failure);

}  // namespace fw
