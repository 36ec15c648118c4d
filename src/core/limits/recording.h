#pragma once

#include "core/limits/limit.h"

// Of a running job, and of the store.
namespace fw::limit {

inline constexpr Limit kFollowedFiles{"followed_files", 64, "followed files", Limit::In::kThings, "file"};
inline constexpr Limit kFolderEntries{"folder_entries", 10'000, "files in the folders of --log",
                                      Limit::In::kThings, "file"};
inline constexpr Limit kFollowLag{"follow_lag", 30,
                                  "seconds for which output waits to be read, or until the exit",
                                  Limit::In::kThings, "byte"};
inline constexpr Limit kCapturedOutput{"captured_output", 16 << 20,
                                       "of captured output that waits to be read", Limit::In::kBytes, "byte"};
inline constexpr Limit kTickStacks{"tick_stacks", 2 << 20, "of distinct stacks in one tick",
                                   Limit::In::kBytes, "stack"};
inline constexpr Limit kCommandLine{"command_line", 8 << 10, "in a command line", Limit::In::kBytes, "byte"};
inline constexpr Limit kUnwritten{"unwritten", 8 << 20, "of samples that wait for a full store",
                                  Limit::In::kBytes, "sample"};
inline constexpr Limit kRecording{"recording", std::uint64_t{2} << 30, "in one recording", Limit::In::kBytes};
inline constexpr Limit kStoredStacks{"stored_stacks", 16'384, "distinct calls in one block of stacks",
                                     Limit::In::kThings, "stack tail"};
inline constexpr Limit kToolOutput{"tool_output", 4 << 20, "from one call of a vendor's tool",
                                   Limit::In::kBytes};

inline constexpr const Limit* kOfRecording[] = {
    &kFollowedFiles, &kFolderEntries, &kFollowLag, &kCapturedOutput, &kTickStacks,
    &kCommandLine,   &kUnwritten,     &kRecording, &kStoredStacks,   &kToolOutput};

}  // namespace fw::limit
