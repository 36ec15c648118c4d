#include "sources/python/interpreter/code_cache.h"

#include <algorithm>
#include <memory>

#include "core/code/users_code.h"
#include "sources/python/interpreter/objects.h"
#include "sources/python/interpreter/python_process.h"

namespace fw {
namespace {

// When it is full it starts afresh, which also sheds the code of imports and of ended processes.
constexpr std::size_t kCodeCacheBytes = 2 << 20;
constexpr std::size_t kNodeBytes = 48;
// The first reading of a job with a hundred threads takes a tenth of this.
constexpr std::size_t kReadingBytes = 32 << 20;

// A freed code object's address is soon used again. To read each one in every sample would cost more than all
// the rest, so it is read again under a new function or module, and after an eighth of its known life. A
// module's function seldom ends, and waits for as long as it has been known.
constexpr std::uint32_t kLifeBetweenChecks = 8;
constexpr std::uint32_t kReadingsBetweenChecks = 128;
// The next snippet given to `exec` can have all its parts where the last one had them.
constexpr std::uint64_t kSnippetUnits = 256;

bool is_made_from_text(const CodeFrame& code) {
  return code.file.starts_with('<') && !code.file.starts_with("<frozen ");
}

// Such code often ends soon, and the next has the same globals: a notebook's cell, or what `exec` is given.
bool is_fleeting(const CodeFrame& code) { return code.function == "<module>" || is_made_from_text(code); }

bool is_of_a_module(const CodeFrame& code) {
  return code.file.starts_with('/') || code.file.starts_with("<frozen ");
}

// The interpreter's own code. From 3.13 on the second lies under the `__init__` of a class that is called
// often.
bool is_shim(const CodeFrame& code) {
  return code.file == "<shim>" || (code.file == "__init__" && code.function == "__init__");
}

}  // namespace

std::shared_ptr<CodeCache> make_code_cache() { return std::make_shared<CodeCache>(); }

void CodeCache::start_reading() {
  ++reading_;
  pages_.allow(kReadingBytes);
  if (bytes_ <= kCodeCacheBytes) return;
  codes_.clear();
  frames_.clear();
  bytes_ = 0;
}

const CodeFrame* CodeCache::intern(CodeFrame frame) {
  const auto [kept, is_new] = frames_.insert(std::move(frame));
  if (is_new)
    bytes_ +=
        kNodeBytes + sizeof(CodeFrame) + kept->file.size() + kept->function.size() + kept->callee.size();
  return &*kept;
}

CodeCache::Code* CodeCache::load(const Process& process, cpython::Address address) {
  const auto object = read_code_object(pages_, process.runtime, address);
  if (!object) return nullptr;
  const cpython::Objects objects(pages_, process.runtime.layout);
  auto file = objects.string(object->file);
  auto name = objects.string(object->name);
  if (!file || !name) return nullptr;
  const auto known = codes_.find({process.family, address});
  if (known != codes_.end()) {
    Code& code = known->second;
    const bool is_snippet = is_made_from_text(*code.start) && object->units < kSnippetUnits;
    if (code.object == *object && code.start->file == *file && code.start->function == *name) {
      if (is_snippet) {
        bytes_ -= code.places.size() * sizeof(KnownPlace);
        code.places.clear();
      }
      return &code;
    }
  }
  // Had it been freed meanwhile, any of the job's strings could lie where its names were.
  if (read_code_object(process.memory, process.runtime, address) != object) return nullptr;
  bytes_ += kNodeBytes + sizeof(Code);
  const bool is_reused = known != codes_.end();
  Code& code = codes_[{process.family, address}] = Code();
  code.object = *object;
  code.start = intern({std::move(*file), std::move(*name), 0, ""});
  code.is_fleeting = is_fleeting(*code.start);
  code.is_lasting = is_of_a_module(*code.start) && !is_reused;
  code.is_shim = is_shim(*code.start);
  if (is_users_file(code.start->file))
    code.evaluation_blocks = read_evaluation_blocks(pages_, process.runtime.layout, *object);
  return &code;
}

CodeCache::Code* CodeCache::code_of(const Process& process, const cpython::RawFrame& frame,
                                    Position position) {
  const auto known = codes_.find({process.family, frame.code});
  Code* code = known == codes_.end() ? nullptr : &known->second;
  const bool is_new_owner = !code || std::ranges::find(code->owners, frame.owner) == code->owners.end();
  const bool is_due = is_new_owner || code->readings >= code->next_check ||
                      (position != Position::kOutermost && code->is_fleeting);
  if (!code || (is_due && code->checked_reading != reading_)) {
    code = load(process, frame.code);
    if (!code) return nullptr;
    code->checked_reading = reading_;
    const std::uint32_t wait = code->is_lasting ? code->readings : code->readings / kLifeBetweenChecks;
    code->next_check = code->readings + 1 + std::min(wait, kReadingsBetweenChecks);
  }
  if (is_new_owner) {
    std::shift_right(code->owners.begin(), code->owners.end(), 1);
    code->owners[0] = frame.owner;
  }
  if (std::exchange(code->last_reading, reading_) != reading_) ++code->readings;
  return code;
}

std::optional<std::uint32_t> CodeCache::instruction_of(const Process& process, const cpython::RawFrame& frame,
                                                       const Code& code) {
  const cpython::Layout& layout = process.runtime.layout;
  std::uint64_t unit = frame.instruction;
  if (!layout.has_frame_objects()) {
    cpython::Address start = code.object.bytecode;
    if (frame.copy_index != 0) {
      // The array starts with its length.
      const auto copies = pages_.value<cpython::Address>(frame.code + layout.code.copies).value_or(0);
      start = pages_.value<cpython::Address>(copies + (frame.copy_index + 1ULL) * sizeof(start)).value_or(0);
    }
    // In 3.11 and 3.12 a new frame points just before its code.
    unit = frame.instruction == start - 2 ? 0 : (frame.instruction - start) / 2;
  }
  return unit < code.object.units ? std::optional(static_cast<std::uint32_t>(unit)) : std::nullopt;
}

std::optional<CodeCache::Place> CodeCache::place_of(const Process& process, const cpython::RawFrame& frame,
                                                    Position position) {
  // One reading of many threads must not outgrow the cache either.
  if (bytes_ > 2 * kCodeCacheBytes) return std::nullopt;
  Code* code = code_of(process, frame, position);
  if (!code) return std::nullopt;
  if (code->is_shim) return Place();
  const auto instruction = instruction_of(process, frame, *code);
  if (!instruction) {
    code->next_check = 0;
    return std::nullopt;
  }
  const cpython::Layout& layout = process.runtime.layout;
  auto known = std::ranges::lower_bound(code->places, *instruction, {}, &KnownPlace::instruction);
  if (known == code->places.end() || known->instruction != *instruction) {
    const int line = read_line(pages_, layout, code->object, *instruction);
    if (pages_.is_spent()) return std::nullopt;
    bytes_ += sizeof(KnownPlace);
    const bool is_evaluating =
        line > 0 && std::ranges::any_of(code->evaluation_blocks,
                                        [&](const auto& block) { return block.holds(*instruction); });
    known = code->places.insert(
        known, {*instruction, {intern({code->start->file, code->start->function, line, "", is_evaluating})}});
  }
  Place& place = known->place;
  if (position == Position::kInnermost && !place.calling) {
    cpython::InstructionMeaning meaning = read_meaning(pages_, layout, code->object, *instruction);
    if (pages_.is_spent()) return std::nullopt;
    // As for its own names: they count only if it has outlived their reading.
    if (!meaning.callee.empty() &&
        read_code_object(process.memory, process.runtime, frame.code) != code->object) {
      code->next_check = 0;
      return std::nullopt;
    }
    place.is_return = meaning.is_return;
    CodeFrame calling = *place.frame;
    calling.callee = std::move(meaning.callee);
    place.calling = intern(std::move(calling));
  }
  return place;
}

}  // namespace fw
