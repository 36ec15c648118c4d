#include "sources/python/interpreter/code_object.h"

#include <algorithm>

#include "sources/python/interpreter/line_table.h"
#include "sources/python/interpreter/objects.h"

namespace fw::cpython {
namespace {

// Once freed, an object keeps its type, and its count of references is 0 or the allocator's next pointer.
bool is_reference_count(std::uint64_t word) { return word != 0 && (word >> 32 & 0xffff) == 0; }

std::optional<Address> name_object(const Objects& objects, const CodeObject& code, NameTable table,
                                   std::uint32_t index) {
  if (table == NameTable::kNames) return objects.item(code.names, index);
  if (table == NameTable::kLocals || code.cell_names == 0) return objects.item(code.local_names, index);
  const std::uint64_t cells = objects.size(code.cell_names).value_or(0);
  return index < cells ? objects.item(code.cell_names, index) : objects.item(code.free_names, index - cells);
}

auto name_reader(const Objects& objects, const CodeObject& code) {
  return [&](NameTable table, std::uint32_t index) {
    const auto object = name_object(objects, code, table, index);
    return object ? objects.string(*object) : std::nullopt;
  };
}

}  // namespace

std::optional<CodeObject> read_code_object(Memory& memory, const Runtime& runtime, Address address) {
  const Layout& layout = runtime.layout;
  const Layout::Code& at = layout.code;
  const Fields fields(memory, address, {0, at.line_table});
  if (!fields || fields.at(layout.object.type) != runtime.code_type) return std::nullopt;
  if (!layout.is_free_threaded && !is_reference_count(fields.at(0))) return std::nullopt;
  CodeObject code{.file = fields.at(at.file),
                  .name = fields.at(at.name),
                  .line_table = fields.at(at.line_table),
                  .names = fields.at(at.names),
                  .local_names = fields.at(at.local_names),
                  .bytecode = address + at.bytecode,
                  .units = fields.at(layout.object.size),
                  .first_line = fields.at<int>(at.first_line)};
  if (layout.has_frame_objects()) {
    code.cell_names = fields.at(at.cell_names);
    code.free_names = fields.at(at.free_names);
    code.bytecode = fields.at(at.bytecode) + layout.object.bytes_data;
    code.units = Objects(memory, layout).size(fields.at(at.bytecode)).value_or(0) / 2;
  }
  return code;
}

int read_line(Memory& memory, const Layout& layout, const CodeObject& code, std::uint32_t instruction) {
  const auto table = Objects(memory, layout).bytes(code.line_table);
  return table ? line_of({layout.minor, code.first_line, *table}, instruction) : 0;
}

InstructionMeaning read_meaning(Memory& memory, const Layout& layout, const CodeObject& code,
                                std::uint32_t instruction) {
  const Objects objects(memory, layout);
  // Until 3.10 a frame points at the first of up to three prefixes.
  const auto bytes = objects.block(code.bytecode, 2 * std::min(code.units, std::uint64_t{instruction} + 4));
  if (!bytes) return {};
  return meaning_of({layout.minor, *bytes, name_reader(objects, code)}, instruction);
}

std::vector<InstructionRange> read_evaluation_blocks(Memory& memory, const Layout& layout,
                                                     const CodeObject& code) {
  // About two thousand lines of one function or script.
  constexpr std::uint64_t kUnitsSearched = 32768;
  const Objects objects(memory, layout);
  const auto bytes = objects.block(code.bytecode, 2 * std::min(code.units, kUnitsSearched));
  const auto table = objects.bytes(code.line_table);
  if (!bytes || !table) return {};
  return find_evaluation_blocks(names_loaded({layout.minor, *bytes, name_reader(objects, code)}),
                                lines_of({layout.minor, code.first_line, *table}, bytes->size() / 2));
}

}  // namespace fw::cpython
