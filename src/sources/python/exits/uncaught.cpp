#include "sources/python/exits/uncaught.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/code/stack_meaning.h"
#include "sources/python/interpreter/code_object.h"
#include "sources/python/interpreter/objects.h"

namespace fw::cpython {
namespace {

// Offsets are from the end of an object's head, which is longer in a free-threaded build.
class ExceptionReader {
 public:
  ExceptionReader(Memory& memory, const Runtime& runtime)
      : memory_(memory), runtime_(runtime), layout_(runtime.layout), objects_(memory, runtime.layout) {}

  Address last_value() const {
    const auto state = read_state(memory_, runtime_);
    if (!state || state->interpreter == 0) return 0;
    return newest_item(pointer(state->interpreter + sysdict_offset()), "last_value");
  }

  std::optional<RaisedException> exception_at(Address object) const {
    constexpr std::uint64_t kIsException = 1U << 30;
    if (!has_flag(object, kIsException)) return std::nullopt;
    return RaisedException{type_name(object), text_of(field(object, kArguments)),
                           frames_of(field(object, traceback_offset()))};
  }

  // Its cause, or else the one that was being handled.
  Address exception_before(Address object) const {
    const std::uint32_t context = traceback_offset() + 8, cause = context + 8, hides_context = cause + 8;
    if (const Address named = field(object, cause)) return named;
    return (field(object, hides_context) & 0xff) != 0 ? 0 : field(object, context);
  }

 private:
  static constexpr std::uint32_t kArguments = 8;

  Address pointer(Address address) const { return memory_.value<Address>(address).value_or(0); }
  Address field(Address object, std::uint32_t offset) const {
    return object == 0 ? 0 : pointer(object + layout_.object.type + sizeof(Address) + offset);
  }
  Address type_of(Address object) const { return object == 0 ? 0 : pointer(object + layout_.object.type); }
  bool has_flag(Address object, std::uint64_t flag) const {
    constexpr std::uint32_t kFlags = 152;
    return (field(type_of(object), kFlags) & flag) != 0;
  }
  std::uint32_t traceback_offset() const { return layout_.minor <= 10 ? 16 : 24; }

  std::uint64_t sysdict_offset() const {
    if (layout_.minor <= 12) return layout_.minor <= 10 ? 872 : layout_.minor == 11 ? 904 : 352;
    // Its place in the table of offsets at the runtime's start.
    return pointer(runtime_.address + (layout_.minor == 13 ? 12 : 13) * sizeof(Address));
  }

  // A dict keeps its items in the order in which they came.
  Address newest_item(Address dict, std::string_view key) const {
    constexpr std::uint32_t kKeys = 16;
    constexpr std::uint64_t kNewest = 8;
    const auto head = memory_.value<std::array<std::uint64_t, 5>>(field(dict, kKeys));
    if (!head) return 0;
    const bool is_old = layout_.minor <= 10;
    const std::uint64_t sizes = (*head)[1], count = (*head)[is_old ? 4 : 3];
    const std::uint64_t index_bytes = is_old ? sizes * (sizes <= 0xff ? 1 : 2) : 1ULL << (sizes >> 8 & 0x1f);
    const bool has_hashes = is_old || (sizes >> 16 & 0xff) == 0;
    const Address entries = field(dict, kKeys) + (is_old ? 40 : 32) + index_bytes + (has_hashes ? 8 : 0);
    for (std::uint64_t back = 1; back <= std::min(count, kNewest); ++back) {
      const auto item =
          memory_.value<std::array<Address, 2>>(entries + (count - back) * (has_hashes ? 24 : 16));
      if (item && objects_.string((*item)[0], key.size() + 1) == key) return (*item)[1];
    }
    return 0;
  }

  std::string type_name(Address object) const {
    constexpr std::uint32_t kName = 8;
    constexpr std::size_t kLetters = 80;
    std::string name;
    for (const Address start = field(type_of(object), kName); name.size() < kLetters;) {
      const char letter = memory_.value<char>(start + name.size()).value_or(0);
      if (letter == 0) break;
      name += letter;
    }
    return name;
  }

  // An OSError has its words after its number.
  std::string text_of(Address arguments) const {
    constexpr std::uint64_t kIsString = 1U << 28, kRoomForTraceback = 32'768;
    for (const std::uint64_t index : {0, 1}) {
      const Address argument = objects_.item(arguments, index).value_or(0);
      if (has_flag(argument, kIsString)) return objects_.string(argument, kRoomForTraceback).value_or("");
    }
    return "";
  }

  std::optional<CodeSite> site_of(Address traceback) const {
    constexpr std::uint32_t kFrame = 8, kInstructionAndLine = 16, kInterpretersFrame = 8;
    constexpr Address kTags = 3;
    const Address object = field(traceback, kFrame);
    const Address frame = layout_.has_frame_objects() ? object : field(object, kInterpretersFrame);
    const auto code = read_code_object(memory_, runtime_, pointer(frame + layout_.frame.code) & ~kTags);
    if (!code) return std::nullopt;
    auto file = objects_.string(code->file), function = objects_.string(code->name);
    if (!file || !function) return std::nullopt;
    // Newer versions work the line out when it is first asked for.
    const std::uint64_t both = field(traceback, kInstructionAndLine);
    const auto line = static_cast<std::int32_t>(both >> 32);
    return CodeSite{
        std::move(*file),
        line > 0 ? line : read_line(memory_, layout_, *code, static_cast<std::uint32_t>(both) / 2),
        std::move(*function)};
  }

  // Only the outermost, and the innermost of the user's own.
  std::vector<CodeSite> frames_of(Address traceback) const {
    constexpr std::size_t kFramesWalked = 2000, kInnermostTried = 100;
    std::vector<Address> chain;
    for (; traceback != 0 && chain.size() < kFramesWalked; traceback = field(traceback, 0))
      chain.push_back(traceback);
    std::vector<CodeSite> frames;
    if (auto outermost = chain.empty() ? std::nullopt : site_of(chain[0]))
      frames.push_back(std::move(*outermost));
    for (std::size_t back = 1; back < chain.size(); ++back) {
      auto site = back <= kInnermostTried ? site_of(chain[chain.size() - back]) : std::nullopt;
      // An outer line must not pass for the innermost.
      if (!site) return {};
      if (!is_users_file(site->file)) continue;
      frames.push_back(std::move(*site));
      break;
    }
    return frames;
  }

  Memory& memory_;
  const Runtime& runtime_;
  const Layout& layout_;
  Objects objects_;
};

}  // namespace

std::vector<RaisedException> read_uncaught(Memory& memory, const Runtime& runtime) {
  constexpr std::size_t kChained = 4;
  const ExceptionReader reader(memory, runtime);
  const Address last = reader.last_value();
  std::vector<RaisedException> chain;
  for (Address object = last; object != 0 && chain.size() < kChained;
       object = reader.exception_before(object)) {
    auto exception = reader.exception_at(object);
    if (!exception) break;
    chain.insert(chain.begin(), std::move(*exception));
  }
  // Otherwise it was freed while it was being read.
  return !chain.empty() && reader.last_value() == last ? chain : std::vector<RaisedException>();
}

}  // namespace fw::cpython
