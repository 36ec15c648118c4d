#pragma once

#include <cstdint>

namespace fw::cpython {

// As much of what an instruction does as it takes to find what a call calls.
enum class Action : std::uint8_t {
  kHidden,     // A debugger or the JIT put it over another, or it is no opcode. Its length is unknown.
  kStatement,  // It lies between no callee and its call, or is not understood there.
  kReturn,
  kPrefix,   // EXTENDED_ARG.
  kConsume,  // It pushes nothing.
  kCompute,  // It pushes something without a name.
  kBinary,   // The same, with the operator as its argument.
  kMatrixProduct,
  kSwap,  // These three reorder the top of the stack.
  kRotateTwo,
  kRotateThree,
  kPushNull,
  kPrecall,  // In 3.11 it comes before each call, and may do the calling.
  kCall,
  kName,    // co_names[argument].
  kGlobal,  // co_names[argument >> 1], with a null if the argument is odd.
  kLocal,
  kCell,
  kTwoLocals,  // Of four bits each.
  kStoreThenLocal,
  kAttribute,         // co_names[argument].
  kFlaggedAttribute,  // co_names[argument >> 1].
  kSuperAttribute     // co_names[argument >> 2].
};

// Where a jump's argument counts from. Backward ones do not matter here.
enum class Jump : std::uint8_t { kNone, kRelative, kAbsolute };

struct Opcode {
  Action action = Action::kHidden;
  std::uint8_t caches = 0;  // Two-byte units that follow it.
  // The stack grows by effect + per_argument * argument + per_flag * popcount(argument & flags).
  std::int8_t effect = 0;
  std::int8_t per_argument = 0;
  std::int8_t per_flag = 0;
  std::uint8_t flags = 0;
  Jump jump = Jump::kNone;
  std::int8_t jump_effect = 0;
  bool falls_through = true;
};

}  // namespace fw::cpython
