#include "core/code/stack_shape.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "core/base/text.h"
#include "core/code/users_code.h"

namespace fw {
namespace {

struct MarkedFrame {
  const CodeFrame* frame;
  bool is_users;
  FrameMark mark;
  std::string package;  // "pandas", of a library's frame.
};

using MarkedStack = std::vector<const MarkedFrame*>;

std::string package_of(std::string_view file) {
  std::string path = module_path(file);
  if (path.starts_with('<') || path.starts_with('/')) return "";
  path.resize(std::min(path.find_first_of("/."), path.size()));
  return path;
}

// A program that was installed, or given by -c, has no file of the user's. Then the package or text that
// it starts in is theirs, unless that is a framework.
std::optional<std::string> entry_of(const MarkedStack& stack) {
  if (stack.empty() || std::ranges::any_of(stack, &MarkedFrame::is_users)) return std::nullopt;
  const CodeFrame& first = *stack.front()->frame;
  if (first.file == "<string>")
    return stack.size() > 1 && stack[1]->package == "multiprocessing" ? std::nullopt
                                                                      : std::optional(first.file);
  if (!contains(first.file, "runpy") && !contains(first.file, "/bin/")) return std::nullopt;
  const auto entry = std::ranges::find_if(
      stack, [](const MarkedFrame* one) { return contains(one->frame->file, "-packages/"); });
  if (entry == stack.end() || mark_library_frame({.file = (*entry)->frame->file}).kind != FrameKind::kNone)
    return std::nullopt;
  return (*entry)->package;
}

// Of the libraries that the user's innermost frame called.
void take_inner(std::span<const MarkedFrame* const> inner, const CodeFrame& innermost, StackShape& shape) {
  FrameMark lead;
  std::string_view within;
  for (const MarkedFrame* one : inner) {
    const FrameMark mark = one->mark;
    if (mark.kind >= FrameKind::kWorkerLoop) {
      if (mark.kind == shape.enclosing && within.empty()) within = mark.words;
      if (mark.kind == FrameKind::kImport) break;
    } else if (mark.kind > lead.kind || (mark.kind == lead.kind && mark.kind == FrameKind::kDataLibrary)) {
      lead = mark;
    }
  }
  // A transform is a module too.
  const auto called = std::ranges::find_if(inner, [](const MarkedFrame* one) {
    return one->mark.kind > FrameKind::kArithmetic && one->mark.kind != FrameKind::kForward;
  });
  if (lead.kind == FrameKind::kForward && called != inner.end() &&
      (*called)->mark.kind == FrameKind::kDataLibrary)
    lead = (*called)->mark;
  shape.inner = lead.kind;
  shape.calling = within.empty() ? lead.words : within;
  if (inner.empty()) {
    const FrameKind kind = mark_callee(innermost.callee).kind;
    shape.inner = kind == FrameKind::kCheckpoint ? FrameKind::kWrite : kind;
    if (kind == FrameKind::kCheckpoint) shape.enclosing = std::max(kind, shape.enclosing);
    shape.calling = innermost.callee;
  } else if (shape.enclosing == FrameKind::kImport) {
    const auto package = std::ranges::find_if(inner, [](const MarkedFrame* one) {
      return one->frame->function == "<module>" && !one->package.empty();
    });
    if (package != inner.end()) shape.calling = "importing " + (*package)->package;
  } else if (shape.calling.empty()) {
    const bool is_loader = std::ranges::any_of(
        inner, [](const MarkedFrame* one) { return one->mark.kind == FrameKind::kLoader; });
    shape.calling = is_loader ? "the data loader" : inner.front()->package;
  }
}

StackShape shape_of(const MarkedStack& stack) {
  StackShape shape;
  if (stack.empty()) return shape;
  std::size_t first_inner = 0;
  bool is_importing = false, in_model = false;
  for (std::size_t i = 0; i < stack.size(); ++i) {
    const MarkedFrame& one = *stack[i];
    if (one.is_users) {
      shape.users.push_back(one.frame);
      in_model |= shape.in_forward && one.frame->function == "forward";
      if (!in_model) shape.users_outside_model = shape.users.size();
      first_inner = i + 1;
      is_importing = false;
      continue;
    }
    const FrameKind kind = one.mark.kind;
    if (kind == FrameKind::kImport) shape.users_before_import = shape.users.size();
    // What a library calls while it is imported is part of that.
    if (is_importing) continue;
    is_importing = kind == FrameKind::kImport;
    if (kind >= FrameKind::kWorkerLoop) shape.enclosing = std::max(shape.enclosing, kind);
    // Backward runs a forward pass again where activations were not kept.
    shape.in_forward |= kind == FrameKind::kForward && !shape.trains;
    shape.trains |= kind == FrameKind::kBackward || kind == FrameKind::kOptimizer;
    shape.without_gradient |= kind == FrameKind::kNoGradient;
  }
  shape.ends_in_users_code = first_inner == stack.size();
  take_inner(std::span(stack).subspan(first_inner), *stack.back()->frame, shape);
  // Transforms and metrics are modules too.
  if (shape.inner == FrameKind::kReporting || shape.inner == FrameKind::kDataLibrary ||
      shape.enclosing == FrameKind::kLoader)
    shape.in_forward = false;
  return shape;
}

// A program without a framework, such as a simulation, shows its steps only by their name.
void take_plain_step(StackShape& shape) {
  const bool is_in_step = std::ranges::any_of(shape.users, [](const CodeFrame* frame) {
    return is_one_of(frame->function, {"step", "train_step", "training_step", "forward", "backward"});
  });
  const bool is_other_work = shape.enclosing != FrameKind::kNone || shape.inner > FrameKind::kWait;
  if (!is_in_step || is_other_work || hint_of_function(shape.users.back()->function) != NameHint::kStep)
    return;
  shape.in_forward = true;
  shape.inner = FrameKind::kForward;
}

}  // namespace

std::vector<StackShape> shapes_of(const StackProfile& profile) {
  std::vector<MarkedFrame> frames;
  frames.reserve(profile.frames.size());
  for (const CodeFrame& frame : profile.frames) {
    frames.push_back(is_users_file(frame.file)
                         ? MarkedFrame{&frame, true}
                         : MarkedFrame{&frame, false, mark_library_frame(frame), package_of(frame.file)});
  }
  std::vector<MarkedStack> stacks(profile.stacks.size());
  std::set<std::string> entries;
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    for (const std::uint32_t frame : profile.stacks[i]) stacks[i].push_back(&frames[frame]);
    if (auto entry = entry_of(stacks[i])) entries.insert(std::move(*entry));
  }
  for (MarkedFrame& one : frames)
    one.is_users |= entries.contains(one.package) || entries.contains(one.frame->file);
  std::vector<StackShape> shapes(stacks.size());
  std::ranges::transform(stacks, shapes.begin(), shape_of);
  if (std::ranges::none_of(shapes, [](const StackShape& shape) { return shape.in_forward || shape.trains; }))
    std::ranges::for_each(shapes, take_plain_step);
  return shapes;
}

}  // namespace fw
