#pragma once

#include <memory>
#include <string>

#include "sources/python/process_finder.h"
#include "sources/python/stack_options.h"
#include "sources/source.h"

namespace fw {

// Samples one job's Python stacks on a thread of its own. Nothing here waits for that thread, which a read of
// the job's memory can hold up.
class StackWatch {
 public:
  // `labels` are those of the job's worker.
  StackWatch(const StackOptions& options, std::string host_root, Labels labels, Millis start);
  StackWatch(const StackWatch&) = delete;
  StackWatch& operator=(const StackWatch&) = delete;
  ~StackWatch();

  // Sampling starts at the first call.
  void follow(ProcessScope scope);
  // Adds what was sampled since the last call, and says once why something could not be.
  void take(const SampleRequest& request, Tick& tick);

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;
  Labels labels_;
  Millis last_tick_;
  bool has_started_ = false, has_told_ = false;
};

// Whether any watch of this process has a Python program to sample.
bool is_sampling_stacks();

}  // namespace fw
