#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/code/stack_profile.h"

namespace fw::test {

// Threads that are found at one stack for a share of the time. Frames are written outermost first, apart by
// ";", as "train.py:12:main". A library's start with "@", as "@torch/serialization.py:save". The last may
// end in "->callee".
struct ThreadsAt {
  std::string frames;
  double share = 1;  // Of one thread.
  ThreadState state = ThreadState::kNative;
  ThreadRole role = ThreadRole::kMain;
  int rank = 0;
};

struct ProgramPart {
  int seconds = 0;
  std::vector<ThreadsAt> threads;
};

// From time 0, with 50 samples a second, in intervals of at most 10 s.
StackProfile profile_of_program(const std::vector<ProgramPart>& parts);

inline constexpr const char* kInForward =
    "train.py:20:main;@torch/nn/modules/module.py:_call_impl;model.py:8:forward->F.linear";
inline constexpr const char* kInBackward = "train.py:22:main;@torch/_tensor.py:backward";
inline constexpr const char* kWaitsForBatch =
    "train.py:19:main;@torch/utils/data/dataloader.py:__next__;@torch/utils/data/"
    "dataloader.py:_get_data;@selectors.py:select";
inline constexpr const char* kWorkerDecodes =
    "@torch/utils/data/_utils/worker.py:_worker_loop;@torch/utils/data/_utils/"
    "fetch.py:fetch;images.py:88:__getitem__;@PIL/ImageFile.py:load";
inline constexpr const char* kSavesCheckpoint = "train.py:30:main;@torch/serialization.py:save";
inline constexpr const char* kLoopsInPython = "train.py:25:main;train.py:7:tally";

// A loop whose model works for `share` of the time, and whatever else it does.
std::vector<ThreadsAt> loop_with(double share, std::vector<ThreadsAt> more = {}, int rank = 0);

}  // namespace fw::test
