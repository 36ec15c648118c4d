#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/code/phase.h"
#include "core/code/stack_shape.h"
#include "core/code/users_code.h"

namespace fw {

// What all of a profile's stacks together show of the user's own functions and lines. A stack alone cannot
// tell a forward pass of training from one of evaluation, nor a loop in Python from a tensor's arithmetic.
class CallTree {
 public:
  CallTree(const StackProfile& profile, const std::vector<StackShape>& shapes);

  // The phase of a whole function or call that the stack lies in: evaluation, a checkpoint or data.
  std::optional<Phase> phase_by_caller(const StackShape& shape) const;
  // For a stack that ends in the user's code: whether that line spends its time in the interpreter.
  bool is_interpreted(const CodeFrame& line) const;
  // The import that the stack lies in runs the training itself.
  bool import_is_the_program(const StackShape& shape) const;
  // Other threads spend more time on checkpoints than on anything of the user's, so those are what it awaits.
  bool saves_in_background() const { return background_saving_ > background_work_; }
  bool has_model() const { return has_model_; }
  bool is_distributed() const { return is_distributed_; }

 private:
  struct Function {
    NameHint hint = NameHint::kNone;
    bool runs_model = false, trains = false;  // Anywhere beneath it.
    bool evaluates = false;                   // It runs the model in a block that reads as evaluation.
    bool reads = false, saves = false;        // By a call of its own.
  };
  // A line of a function, as reached by one chain of such lines.
  struct Call {
    int line = 0;
    bool runs_forward = false, trains = false, without_gradient = false;
    bool calls_function = false, is_part_of_step = false;
    bool is_evaluation = false;
  };
  struct Running {
    double interpreting = 0, native = 0;
  };
  using FunctionKey = std::pair<std::string_view, std::string_view>;                 // File and name.
  using CallKey = std::tuple<std::size_t, std::string_view, std::string_view, int>;  // Its caller first.

  void add(const StackShape& shape);
  void find_evaluations();
  const Function& function_of(const CodeFrame& frame) const;

  std::map<FunctionKey, Function> functions_;
  std::map<CallKey, std::size_t> call_ids_;
  std::vector<Call> calls_{1};  // The first is the root.
  std::map<std::pair<std::string_view, int>, Running> lines_;
  double background_saving_ = 0, background_work_ = 0;
  bool has_model_ = false, trains_ = false, is_distributed_ = false;
};

// Whether it is the model at work beyond doubt, and not just arithmetic.
bool runs_model(const StackShape& shape);

}  // namespace fw
