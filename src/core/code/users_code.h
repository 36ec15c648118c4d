#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Whose a file is, and what the user's own names suggest.
namespace fw {

// Whether a file is neither Python's, nor an installed package's, nor a known framework's.
bool is_users_file(std::string_view file);

// A library's file from its package on: "torch/serialization.py", "queue.py".
std::string module_path(std::string_view file);

enum class NameHint : std::uint8_t {
  kNone,
  kData,
  kCheckpoint,
  kEvaluation,
  kStep,
  kPartOfStep  // Work of the model that needs no gradient and is no evaluation: a teacher, a rollout.
};

// A hint counts only where the stacks bear it out: see call_tree.h.
NameHint hint_of_function(std::string_view name);
// Of a variable or an attribute: `val_loader`, `x_test`.
bool names_held_out_data(std::string_view name);
// The same, of what training needs though it may take no gradient: `backward`, `teacher`, `rewards`.
bool names_training(std::string_view name);
bool is_data_file(std::string_view file);

}  // namespace fw
