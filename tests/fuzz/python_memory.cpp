#include "fuzz/python_memory.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "sources/python/exits/uncaught.h"
#include "sources/python/interpreter/line_table.h"
#include "sources/python/interpreter/stack_reader.h"

namespace fw::test {
namespace {

using cpython::Address;
constexpr std::size_t kWord = sizeof(Address);

class Copier final : public cpython::Memory {
 public:
  Copier(cpython::Memory& source, Snapshot& copy) : source_(source), copy_(copy) {}

  bool read(Address address, std::span<std::byte> out) override {
    for (Address word = address - address % kWord; word < address + out.size(); word += kWord)
      if (const auto value = source_.value<std::uint64_t>(word).value_or(0)) copy_.words[word] = value;
    return source_.read(address, out);
  }

 private:
  cpython::Memory& source_;
  Snapshot& copy_;
};

// The process's file, as its mapping shows it.
class MappedFile final : public cpython::Memory {
 public:
  explicit MappedFile(Snapshot& memory) : memory_(memory) {}
  bool read(Address offset, std::span<std::byte> out) override {
    return memory_.read(memory_.image + offset, out);
  }

 private:
  Snapshot& memory_;
};

void decode_as_bytecode(std::string_view text) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
  const auto name = [](cpython::NameTable, std::uint32_t index) {
    constexpr std::array kNames = {"no_grad", "val", "eval", "train"};
    return std::optional<std::string>(kNames[index % kNames.size()]);
  };
  // Their ends, since a mutation there leaves the rest of a snapshot whole.
  const auto tail = bytes.last(std::min<std::size_t>(bytes.size(), 48));
  for (int minor = cpython::kOldestMinor; minor <= cpython::kNewestMinor; ++minor) {
    cpython::find_evaluation_blocks(cpython::names_loaded({minor, tail, name}),
                                    cpython::lines_of({minor, 1, tail}, tail.size() / 2));
    for (std::uint32_t instruction = 0; instruction <= tail.size() / 2; ++instruction) {
      cpython::meaning_of({minor, tail, name}, instruction);
      cpython::line_of({minor, 1, tail}, instruction);
    }
  }
}

}  // namespace

Snapshot::Snapshot(std::string_view bytes) {
  if (bytes.size() >= kWord) std::memcpy(&image, bytes.data(), kWord);
  for (std::size_t at = kWord; at + 2 * kWord <= bytes.size(); at += 2 * kWord) {
    std::array<std::uint64_t, 2> pair{};
    std::memcpy(pair.data(), bytes.data() + at, sizeof pair);
    words[pair[0] - pair[0] % kWord] = pair[1];
  }
}

Snapshot::Snapshot(cpython::Memory& process, Address start) : image(start) {
  Copier copier(process, *this);
  const auto stacks = stacks_in(copier, image);
  for (auto& [address, word] : words) {
    const std::uint64_t kept = std::exchange(word, 0);
    if (stacks_in(*this, image) != stacks) word = kept;
  }
  std::erase_if(words, [](const auto& entry) { return entry.second == 0; });
}

bool Snapshot::read(Address address, std::span<std::byte> out) {
  if (address < 4096 || address >> 48 != 0) return false;
  if (!out.empty()) std::memset(out.data(), 0, out.size());
  const Address end = address + out.size();
  for (auto word = words.lower_bound(address - address % kWord); word != words.end() && word->first < end;
       ++word)
    for (Address byte = std::max(word->first, address); byte < std::min(word->first + kWord, end); ++byte)
      out[byte - address] = static_cast<std::byte>(word->second >> 8 * (byte - word->first));
  return true;
}

std::string Snapshot::bytes() const {
  std::vector<std::uint64_t> all{image};
  for (const auto& [address, word] : words) all.insert(all.end(), {address, word});
  return {reinterpret_cast<const char*>(all.data()), all.size() * kWord};
}

std::vector<std::vector<CodeFrame>> stacks_in(cpython::Memory& memory, Address image) {
  const auto runtime = cpython::find_runtime(memory, image);
  if (!runtime) return {};
  cpython::StackReader reader(*runtime, make_code_cache());
  std::vector<PythonThread> threads;
  // The second finds the first one's cache.
  reader.read(memory, PythonThreads::kMain, threads);
  reader.read(memory, PythonThreads::kAll, threads);
  std::vector<std::vector<CodeFrame>> stacks;
  for (const PythonThread& thread : threads) {
    stacks.emplace_back();
    for (const CodeFrame* frame : thread.frames) stacks.back().push_back(*frame);
  }
  // An uncaught exception stands as one more, so that a snapshot keeps it.
  const std::vector<RaisedException> chain = cpython::read_uncaught(memory, *runtime);
  for (const RaisedException& exception : chain) {
    stacks.push_back({{exception.type, exception.text}});
    for (const CodeSite& site : exception.frames)
      stacks.back().push_back({site.file, site.function, site.line});
  }
  error_of_chain(chain);
  return stacks;
}

void python_memory(std::string_view bytes) {
  Snapshot memory(bytes);
  stacks_in(memory, memory.image);
  MappedFile file(memory);
  if (const auto image = cpython::ElfImage::of_file(file)) cpython::is_python(*image);
  decode_as_bytecode(bytes);
}

}  // namespace fw::test
