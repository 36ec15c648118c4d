#include "core/code/call_tree.h"

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

// A function that JAX has compiled is called as native code, under its own name.
NameHint hint_of_callee(const StackShape& shape) {
  const bool is_plain_call = shape.ends_in_users_code && shape.inner == FrameKind::kNone &&
                             !contains(shape.users.back()->callee, ".");
  return is_plain_call ? hint_of_function(shape.users.back()->callee) : NameHint::kNone;
}

}  // namespace

bool runs_model(const StackShape& shape) {
  if (shape.enclosing != FrameKind::kNone && shape.enclosing != FrameKind::kEvaluation &&
      shape.enclosing != FrameKind::kImport)
    return false;
  const NameHint hint = hint_of_callee(shape);
  return shape.in_forward || shape.trains || hint == NameHint::kStep || hint == NameHint::kEvaluation ||
         (shape.inner == FrameKind::kSynchronize && !shape.ends_in_users_code);
}

CallTree::CallTree(const StackProfile& profile, const std::vector<StackShape>& shapes) {
  std::vector<bool> is_added(shapes.size());
  for (const StackInterval& interval : profile.intervals) {
    for (const StackCount& count : interval.counts) {
      const StackShape& shape = shapes[count.stack];
      is_distributed_ |= count.rank > 0;
      if (count.role == ThreadRole::kMain && !is_added[count.stack]) {
        is_added[count.stack] = true;
        add(shape);
      }
      if (count.role != ThreadRole::kMain && shape.enclosing == FrameKind::kCheckpoint) {
        background_saving_ += count.seconds;
      } else if (count.role != ThreadRole::kMain && !shape.users.empty() &&
                 shape.inner != FrameKind::kQueueWait && shape.enclosing != FrameKind::kLoader) {
        background_work_ += count.seconds;
      }
      if (!shape.ends_in_users_code) continue;
      Running& line = lines_[{shape.users.back()->file, shape.users.back()->line}];
      (count.state == ThreadState::kInterpreting ? line.interpreting : line.native) += count.seconds;
    }
  }
  is_distributed_ |= std::ranges::any_of(profile.frames, [](const CodeFrame& frame) {
    return frame.function == "forward" && frame.file.ends_with("torch/nn/parallel/distributed.py");
  });
  find_evaluations();
}

void CallTree::add(const StackShape& shape) {
  const bool is_model = runs_model(shape);
  has_model_ |= is_model;
  trains_ |= shape.trains;
  std::size_t caller = 0;
  for (std::size_t depth = 0; depth < shape.users.size(); ++depth) {
    const CodeFrame& frame = *shape.users[depth];
    const auto [at, is_new] = functions_.try_emplace({frame.file, frame.function});
    Function& function = at->second;
    if (is_new) function.hint = hint_of_function(frame.function);
    function.runs_model |= is_model;
    function.trains |= shape.trains;
    function.evaluates |= is_model && frame.is_evaluating;
    if (depth + 1 == shape.users.size()) {
      function.reads |= shape.inner == FrameKind::kRead || shape.inner == FrameKind::kDataLibrary;
      function.saves |= shape.enclosing == FrameKind::kCheckpoint;
    }
    calls_[caller].calls_function |= depth < shape.users_outside_model;
    calls_[caller].is_part_of_step |=
        function.hint == NameHint::kPartOfStep && depth < shape.users_outside_model;
    caller =
        call_ids_.try_emplace({caller, frame.file, frame.function, frame.line}, calls_.size()).first->second;
    if (caller == calls_.size()) calls_.push_back({.line = frame.line});
    Call& call = calls_[caller];
    call.runs_forward |= is_model && shape.in_forward;
    call.trains |= shape.trains;
    call.without_gradient |= is_model && shape.without_gradient;
  }
}

// A forward pass of training comes before a backward pass. One that comes after the last of a function,
// or in a call apart from one that holds both, does not train.
void CallTree::find_evaluations() {
  const auto scope_of = [](const CallKey& key) {
    return std::tuple(std::get<0>(key), std::get<1>(key), std::get<2>(key));
  };
  for (auto first = call_ids_.begin(), end = first; first != call_ids_.end(); first = end) {
    std::optional<int> last_training;
    bool has_whole_step = false;
    for (; end != call_ids_.end() && scope_of(end->first) == scope_of(first->first); ++end) {
      const Call& call = calls_[end->second];
      if (call.trains) last_training = call.line;
      has_whole_step |= call.trains && call.runs_forward;
    }
    for (auto one = first; last_training && one != end; ++one) {
      Call& call = calls_[one->second];
      call.is_evaluation =
          call.runs_forward && !call.trains && !call.is_part_of_step &&
          (call.line > *last_training || (call.calls_function && (has_whole_step || call.without_gradient)));
    }
  }
}

const CallTree::Function& CallTree::function_of(const CodeFrame& frame) const {
  static constexpr Function kUnseen;
  const auto found = functions_.find({frame.file, frame.function});
  return found == functions_.end() ? kUnseen : found->second;
}

std::optional<Phase> CallTree::phase_by_caller(const StackShape& shape) const {
  std::optional<Phase> phase;
  std::size_t caller = 0;
  for (const CodeFrame* frame : shape.users) {
    const Function& function = function_of(*frame);
    const auto call = call_ids_.find({caller, frame->file, frame->function, frame->line});
    if (call == call_ids_.end()) break;
    caller = call->second;
    const bool is_in_evaluation_block =
        frame->is_evaluating && function.evaluates && trains_ && !calls_[caller].trains;
    if (calls_[caller].is_evaluation || is_in_evaluation_block ||
        (function.hint == NameHint::kEvaluation && function.runs_model && !function.trains))
      phase = Phase::kEvaluation;
    if (function.runs_model || frame->function == "<module>") continue;
    // Without a model, any function may hold the whole program.
    if (function.hint == NameHint::kCheckpoint || (function.saves && has_model_)) return Phase::kCheckpoint;
    const bool is_data =
        function.hint == NameHint::kData || (has_model_ && (function.reads || is_data_file(frame->file)));
    if (is_data && !phase && !shape.in_forward) phase = Phase::kData;
  }
  return hint_of_callee(shape) == NameHint::kEvaluation ? Phase::kEvaluation : phase;
}

bool CallTree::is_interpreted(const CodeFrame& line) const {
  // An operation on a large tensor holds the GIL for a few microseconds of its milliseconds.
  constexpr double kDispatchAlone = 0.25;
  const auto found = lines_.find({line.file, line.line});
  return found != lines_.end() &&
         found->second.interpreting >= kDispatchAlone * (found->second.interpreting + found->second.native);
}

bool CallTree::import_is_the_program(const StackShape& shape) const {
  return shape.users_before_import < shape.users.size() &&
         function_of(*shape.users[shape.users_before_import]).trains;
}

}  // namespace fw
