#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/job/program_error.h"

namespace fw {

// What one line says of an error: its kind, and any signal, status or rank that it names. `type` is the
// exception's, if the line is one.
ProgramError error_told_by(std::string_view line, std::string_view type);

// "torch.OutOfMemoryError" in "torch.OutOfMemoryError: CUDA out of memory". Empty for any other line.
std::string_view dotted_name(std::string_view line);
// Whether it ends as the names of most exceptions do.
bool is_named_like_error(std::string_view name);

ProgramError death_by_signal(int signal, std::string_view line);

// The whole number that follows `key`.
std::optional<int> integer_after(std::string_view line, std::string_view key);

// A program's text, made fit to store.
std::string kept_text(std::string_view text);

}  // namespace fw
