#include "sources/python/interpreter/frame_chain.h"

#include <algorithm>
#include <bit>
#include <cstddef>

#include "core/limits/stacks.h"

namespace fw::cpython {
namespace {

constexpr std::size_t kOuterFrames = 64;
constexpr std::size_t kInnerFrames = limit::kStackDepth.most - kOuterFrames;
// Twenty times Python's default limit on recursion. Past it the outermost frames are not looked for.
constexpr std::uint64_t kFramesWalked = 20'000;

// Values of `_frameowner`.
constexpr int kOwnedByGenerator = 1;
constexpr int kFirstOwnedByInterpreter = 3;

bool is_running(const Layout& layout, int state) {
  constexpr int kExecuting = 0;
  constexpr int kUnwinding = 2;
  return layout.minor == 9 ? state == 1 : state == kExecuting || state == kUnwinding;
}

// A frame that has yielded or returned is cut off from its caller, and must not pass for the outermost.
bool can_be_outermost(const Layout& layout, int state) {
  if (layout.has_frame_objects()) return is_running(layout, state);
  return layout.minor == 11 ? state != kOwnedByGenerator : state >= kFirstOwnedByInterpreter;
}

RawFrame raw_frame(const Fields& fields, const Layout& layout) {
  const Layout::Frame& at = layout.frame;
  constexpr Address kTagBits = 3;
  RawFrame frame{.code = fields.at(at.code) & ~kTagBits,
                 .instruction = fields.at(at.instruction),
                 .owner = fields.at(at.function) ^ std::rotl(fields.at(at.globals), 32),
                 .copy_index = at.copy_index != 0 ? fields.at<std::uint32_t>(at.copy_index) : 0};
  if (layout.has_frame_objects())
    frame.instruction =
        static_cast<std::uint64_t>(std::max(fields.at<int>(at.instruction), 0) / (layout.minor == 9 ? 2 : 1));
  return frame;
}

// Past the innermost frames, the latest ones are kept in a ring.
void keep_frame(FrameChain& chain, const RawFrame& frame) {
  if (chain.frames.size() < kInnerFrames + kOuterFrames)
    chain.frames.push_back(frame);
  else
    chain.frames[kInnerFrames + chain.left_out++ % kOuterFrames] = frame;
}

}  // namespace

bool read_chain(Memory& memory, const Layout& layout, Address top, FrameChain& chain) {
  const Layout::Frame& at = layout.frame;
  chain.frames.clear();
  chain.frames.reserve(kOuterFrames);
  chain.left_out = 0;
  chain.top_has_returned = false;
  Address milestone = 0;  // To meet it again is to go in a circle.
  Address address = top;
  for (std::uint64_t walked = 1; address != 0 && walked <= kFramesWalked; ++walked) {
    const Fields fields(memory, address, {at.previous, at.code, at.function, at.state});
    if (!fields || address == milestone) return false;
    if (std::has_single_bit(walked)) milestone = address;
    const int state = fields.at<std::uint8_t>(at.state);
    if (layout.has_frame_objects() && address == top && !is_running(layout, state)) return false;
    address = fields.at(at.previous);
    if (address == 0 && !can_be_outermost(layout, state)) return false;
    if (layout.minor >= 12 && state >= kFirstOwnedByInterpreter) {
      if (state > kFirstOwnedByInterpreter + 1) return false;
      continue;
    }
    const RawFrame frame = raw_frame(fields, layout);
    if (frame.code != 0)
      keep_frame(chain, frame);
    else if (chain.frames.empty())
      chain.top_has_returned = true;  // From 3.14 on, returning clears it.
    else
      return false;
  }
  if (chain.left_out > 0) {
    const auto outer = chain.frames.begin() + kInnerFrames;
    std::rotate(outer, outer + static_cast<std::ptrdiff_t>(chain.left_out % kOuterFrames),
                chain.frames.end());
  }
  return true;
}

}  // namespace fw::cpython
