#include "sources/python/interpreter/bytecode.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "sources/python/interpreter/layout.h"
#include "sources/python/interpreter/opcode_table.h"

namespace fw::cpython {
namespace {

// A call's arguments are followed back through at least this many instructions, and its name for this many
// dots.
constexpr std::size_t kLookBack = 512;
constexpr int kNameParts = 8;

struct Instruction {
  const Opcode* opcode = nullptr;
  std::int64_t start = 0;  // With its prefixes.
  std::int64_t argument = 0;
  std::int64_t target = -1;  // Of a jump.

  Action action() const { return opcode->action; }
  std::int64_t effect() const {
    return opcode->effect + opcode->per_argument * argument +
           opcode->per_flag * std::popcount(static_cast<std::uint64_t>(argument) & opcode->flags);
  }
  // How many slots at the top of the stack it leaves changed.
  std::int64_t slots_written() const {
    if (action() == Action::kConsume || action() == Action::kPrecall) return 0;
    if (action() == Action::kSwap) return argument;
    if (action() == Action::kRotateTwo) return 2;
    if (action() == Action::kRotateThree) return 3;
    const bool is_attribute = action() == Action::kAttribute || action() == Action::kFlaggedAttribute;
    if (is_attribute) return effect() + 1;
    if (action() == Action::kSuperAttribute) return effect() + 3;
    return std::max<std::int64_t>(effect(), 1);
  }
};

using Instructions = std::vector<Instruction>;

// Gives `visit` each instruction and the unit of its opcode, for as long as it returns true.
void decode(const Bytecode& code, const auto& visit) {
  const auto& kinds = kOpcodeKinds[code.minor - kOldestMinor];
  Instruction next;
  for (std::size_t unit = 0; 2 * unit + 1 < code.bytes.size();) {
    next.opcode = &kOpcodes[kinds[code.bytes[2 * unit]]];
    next.argument = (next.argument << 8 | code.bytes[2 * unit + 1]) & 0xffffffff;
    if (next.action() == Action::kHidden) break;
    const auto own_unit = static_cast<std::int64_t>(unit);
    unit += 1U + next.opcode->caches;
    if (next.action() == Action::kPrefix) continue;
    const auto end = static_cast<std::int64_t>(unit);
    const std::int64_t distance = code.minor == 9 ? next.argument / 2 : next.argument;
    if (next.opcode->jump != Jump::kNone)
      next.target = distance + (next.opcode->jump == Jump::kRelative ? end : 0);
    if (!visit(next, own_unit)) return;
    next = {.start = end};
  }
}

// The instructions that lead up to `last`, and that one. None if no instruction starts there.
Instructions decode_until(const Bytecode& code, std::int64_t last) {
  Instructions decoded;
  bool is_reached = false;
  decode(code, [&](const Instruction& next, std::int64_t unit) {
    if (next.start > last) return false;
    if (decoded.size() == 2 * kLookBack) decoded.erase(decoded.begin(), decoded.begin() + kLookBack);
    decoded.push_back(next);
    is_reached = unit >= last;
    return !is_reached;
  });
  if (!is_reached) decoded.clear();
  return decoded;
}

// A slot of the stack as it is before an instruction, or after it.
struct Slot {
  std::size_t instruction = 0;
  std::int64_t depth = 0;  // 0 is the top.
};

// Follows one way that the code can have come, since the stack is as deep on each. Nothing if the slot is
// filled on several, as in `(f if a else g)()`.
std::optional<Slot> writer_of(const Instructions& code, Slot before) {
  std::int64_t depth = before.depth;
  for (std::size_t at = before.instruction; at > 0 && depth >= 0;) {
    std::size_t from = at - 1;
    const bool has_jumped = !code[from].opcode->falls_through;
    while (has_jumped && from > 0 && code[from].target != code[at].start) --from;
    const Instruction& previous = code[from];
    if ((has_jumped && previous.target != code[at].start) || previous.action() == Action::kStatement) break;
    if (depth < previous.slots_written()) {
      const auto bypasses = [&](const Instruction& jump) {
        return jump.target > previous.start && jump.target <= code[before.instruction].start;
      };
      if (std::ranges::any_of(std::span(code).first(from), bypasses)) break;
      return Slot{from, depth};
    }
    depth -= has_jumped ? previous.opcode->jump_effect : previous.effect();
    at = from;
  }
  return std::nullopt;
}

std::optional<Slot> writer_of_callee(const Instructions& code, int minor) {
  const Instruction& call = code.back();
  const std::int64_t lowest = (call.action() == Action::kPrecall ? 1 : 0) - call.effect();
  const auto writer = writer_of(code, {code.size() - 1, lowest});
  if (!writer || (minor != 11 && minor != 12)) return writer;
  // In these two versions a null lies under a callee that is no method. Later it lies above.
  const Action action = code[writer->instruction].action();
  const bool is_null = action == Action::kPushNull || (action == Action::kGlobal && writer->depth == 1);
  return is_null ? writer_of(code, {code.size() - 1, lowest - 1}) : writer;
}

struct NamePart {
  NameTable table = NameTable::kNames;
  std::int64_t index = 0;
  bool is_attribute = false;
};

std::optional<NamePart> name_loaded_by(const Instruction& load, std::int64_t depth) {
  const std::int64_t argument = load.argument;
  switch (load.action()) {
    case Action::kName: return NamePart{NameTable::kNames, argument};
    case Action::kGlobal: return NamePart{NameTable::kNames, argument >> 1};
    case Action::kLocal: return NamePart{NameTable::kLocals, argument};
    case Action::kCell: return NamePart{NameTable::kCells, argument};
    case Action::kTwoLocals: return NamePart{NameTable::kLocals, depth == 0 ? argument & 15 : argument >> 4};
    case Action::kStoreThenLocal: return NamePart{NameTable::kLocals, argument & 15};
    case Action::kAttribute: return NamePart{NameTable::kNames, argument, true};
    case Action::kFlaggedAttribute: return NamePart{NameTable::kNames, argument >> 1, true};
    case Action::kSuperAttribute: return NamePart{NameTable::kNames, argument >> 2, true};
    default: return std::nullopt;
  }
}

std::string dotted_name(const Bytecode& code, const Instructions& decoded) {
  std::string dotted;
  std::optional<Slot> writer = writer_of_callee(decoded, code.minor);
  for (int parts = 0; writer && parts < kNameParts; ++parts) {
    const Instruction& load = decoded[writer->instruction];
    const auto part = name_loaded_by(load, writer->depth);
    if (!part) break;
    const auto name = code.name(part->table, static_cast<std::uint32_t>(part->index));
    if (!name) return "";
    dotted.insert(0, *name);
    if (!part->is_attribute) break;
    dotted.insert(0, ".");
    if (load.action() == Action::kSuperAttribute) break;
    writer = writer_of(decoded, {writer->instruction, 0});
  }
  return dotted;
}

}  // namespace

InstructionMeaning meaning_of(const Bytecode& code, std::uint32_t instruction) {
  const Instructions decoded = decode_until(code, instruction);
  if (decoded.empty()) return {};
  const Instruction& current = decoded.back();
  const Action action = current.action();
  const bool is_product = action == Action::kMatrixProduct ||
                          (action == Action::kBinary && (current.argument == kMatrixOperators[0] ||
                                                         current.argument == kMatrixOperators[1]));
  const bool is_call = action == Action::kCall || action == Action::kPrecall;
  return {.is_return = action == Action::kReturn,
          .callee = is_product ? "@"
                    : is_call  ? dotted_name(code, decoded)
                               : ""};
}

std::vector<LoadedName> names_loaded(const Bytecode& code) {
  std::vector<LoadedName> names;
  decode(code, [&](const Instruction& load, std::int64_t /*unit*/) {
    for (std::int64_t depth = load.action() == Action::kTwoLocals ? 1 : 0; depth >= 0; --depth) {
      const auto part = name_loaded_by(load, depth);
      auto name = part ? code.name(part->table, static_cast<std::uint32_t>(part->index)) : std::nullopt;
      if (name)
        names.push_back({static_cast<std::uint32_t>(load.start), std::move(*name), part->is_attribute});
    }
    return true;
  });
  return names;
}

}  // namespace fw::cpython
