#include "core/code/stack_meaning.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/code/call_tree.h"

namespace fw {
namespace {

bool is_asleep(ThreadState state) { return state == ThreadState::kSleeping; }

class StackInterpreter {
 public:
  StackInterpreter(const StackProfile& profile, bool is_from_start)
      : profile_(profile), shapes_(shapes_of(profile)), tree_(profile, shapes_) {
    if (!is_from_start) return;
    find_first_steps();
    // In a job that only evaluates, that is the work.
    if (first_step_.empty()) {
      has_evaluation_ = false;
      meanings_.clear();
      find_first_steps();
    }
  }

  void visit_all(const MeaningVisitor& visit) {
    for (std::size_t i = 0; i < profile_.intervals.size(); ++i) {
      for (const StackCount& count : profile_.intervals[i].counts) {
        const StackMeaning& meaning = meaning_of(count);
        if (is_start_up(i, count, meaning)) {
          visit(profile_.intervals[i], count, as_start_up(meaning));
        } else {
          visit(profile_.intervals[i], count, meaning);
        }
      }
    }
  }

 private:
  using Work = std::tuple<std::optional<CodeSite>, Phase, Activity>;
  static Work work_of(const StackMeaning& meaning) { return {meaning.site, meaning.phase, meaning.activity}; }

  void find_first_steps() {
    for (std::size_t i = 0; i < profile_.intervals.size(); ++i) {
      for (const StackCount& count : profile_.intervals[i].counts) {
        if (count.role != ThreadRole::kMain) continue;
        const StackMeaning& meaning = meaning_of(count);
        const bool is_step = meaning.phase == Phase::kStep && runs_model(shapes_[count.stack]);
        if (is_step) first_step_.try_emplace(count.rank, i);
        const auto first = first_step_.find(count.rank);
        const bool is_later = first != first_step_.end() && i > first->second;
        if (is_later) recurring_.insert(work_of(meaning));
        if (is_later || is_step) samples_since_first_step_ += count.samples;
      }
    }
  }

  // What a rank does up to its first step, and never again.
  bool is_start_up(std::size_t interval, const StackCount& count, const StackMeaning& meaning) const {
    const auto first = first_step_.find(count.rank);
    if (count.role != ThreadRole::kMain || first == first_step_.end() || interval > first->second)
      return false;
    const StackShape& shape = shapes_[count.stack];
    if (shape.enclosing != FrameKind::kNone || runs_model(shape)) return false;
    const bool is_frameworks = !shape.ends_in_users_code && shape.inner == FrameKind::kFramework;
    if (interval < first->second && (is_frameworks || !meaning.site)) return true;
    // A job that hardly ever steps may be caught at it only at its very end.
    constexpr std::uint64_t kSamplesToSayNever = 10;
    return interval + 1 < profile_.intervals.size() && samples_since_first_step_ >= kSamplesToSayNever &&
           !recurring_.contains(work_of(meaning));
  }

  static StackMeaning as_start_up(StackMeaning meaning) {
    meaning.phase = Phase::kStartUp;
    if (meaning.activity == Activity::kModel || !meaning.site) meaning.activity = Activity::kSetUp;
    return meaning;
  }

  const StackMeaning& meaning_of(const StackCount& count) {
    const auto [at, is_new] = meanings_.try_emplace({count.stack, count.role, count.state});
    if (is_new) at->second = interpret(shapes_[count.stack], count);
    return at->second;
  }

  StackMeaning interpret(const StackShape& shape, const StackCount& count) const {
    StackMeaning meaning{.activity = activity_of(shape, count),
                         .calling = shape.calling,
                         .is_in_backward = shape.inner == FrameKind::kBackward,
                         .is_in_model = runs_model(shape)};
    meaning.phase = count.role == ThreadRole::kLoader ? Phase::kData : phase_of(shape, meaning.activity);
    if (count.role != ThreadRole::kMain && is_idle(shape, count.state)) meaning.activity = Activity::kIdle;
    // It is the call of the model that is too frequent, and not a line within it.
    const std::size_t depth = meaning.phase == Phase::kEvaluation || meaning.phase == Phase::kCompilation
                                  ? std::max<std::size_t>(1, shape.users_outside_model)
                                  : shape.users.size();
    if (shape.users.empty()) return meaning;
    const CodeFrame& frame = *shape.users[depth - 1];
    meaning.site = {frame.file, frame.line, frame.function};
    if (depth < shape.users.size() && meaning.phase == Phase::kEvaluation) meaning.calling = "the model";
    return meaning;
  }

  static bool is_idle(const StackShape& shape, ThreadState state) {
    if (shape.enclosing == FrameKind::kLoader || !is_asleep(state)) return false;
    return shape.users.empty() || shape.inner == FrameKind::kQueueWait ||
           shape.inner == FrameKind::kQueueFull;
  }

  Activity activity_of(const StackShape& shape, const StackCount& count) const {
    using enum FrameKind;
    if (profile_.stacks[count.stack].empty()) return Activity::kUnknown;
    if (shape.enclosing == kLoaderWait) return Activity::kLoaderWait;
    if (shape.enclosing == kRendezvous) return Activity::kCollective;
    if (!shape.ends_in_users_code &&
        (shape.enclosing == kSetUp ||
         (shape.enclosing == kImport && shape.users_before_import == shape.users.size())))
      return Activity::kSetUp;
    switch (shape.inner) {
      case kCollective: return Activity::kCollective;
      case kSynchronize: return Activity::kSynchronize;
      // On a CPU, the thread itself computes the gradients, and sleeps only for the other ranks'.
      case kBackward:
        return is_asleep(count.state) && tree_.is_distributed() ? Activity::kCollective : Activity::kModel;
      // Without a model, what the workers do is the job itself.
      case kQueueWait: return tree_.has_model() ? Activity::kLoaderWait : Activity::kSleep;
      case kRead:
      case kWrite:
        return count.state == ThreadState::kInterpreting ? Activity::kHostCode : Activity::kFileAccess;
      case kForward:
      case kOptimizer:
      case kFramework:
      case kNoGradient: return Activity::kModel;
      default: break;
    }
    if (count.state == ThreadState::kDiskWait) return Activity::kFileAccess;
    const bool may_be_arithmetic =
        shape.inner == kArithmetic || (shape.inner == kNone && shape.ends_in_users_code);
    if (shape.inner == kArithmetic && !shape.ends_in_users_code) return Activity::kModel;
    if (may_be_arithmetic && !tree_.is_interpreted(*shape.users.back())) {
      const bool is_arithmetic = shape.inner == kArithmetic || runs_model(shape) || !is_asleep(count.state);
      return is_arithmetic ? Activity::kModel : Activity::kSleep;
    }
    return is_asleep(count.state) && (shape.inner == kWait || !may_be_arithmetic) ? Activity::kSleep
                                                                                  : Activity::kHostCode;
  }

  Phase phase_of(const StackShape& shape, Activity activity) const {
    using enum FrameKind;
    if (shape.enclosing == kCompile) return Phase::kCompilation;
    const std::optional<Phase> by_caller = tree_.phase_by_caller(shape);
    if (shape.enclosing == kCheckpoint || by_caller == Phase::kCheckpoint) return Phase::kCheckpoint;
    if (shape.enclosing == kNone && shape.inner == kQueueWait && tree_.saves_in_background())
      return Phase::kCheckpoint;
    if (has_evaluation_ && (shape.enclosing == kEvaluation || by_caller == Phase::kEvaluation))
      return Phase::kEvaluation;
    if (shape.enclosing == kSetUp || shape.enclosing == kRendezvous ||
        (shape.enclosing == kImport && !tree_.import_is_the_program(shape)))
      return Phase::kStartUp;
    if (shape.enclosing == kLoader || activity == Activity::kLoaderWait || by_caller == Phase::kData ||
        shape.inner == kRead || shape.inner == kDataLibrary)
      return Phase::kData;
    if (activity == Activity::kCollective) return Phase::kCommunication;
    return activity == Activity::kModel || activity == Activity::kSynchronize ? Phase::kStep : Phase::kOther;
  }

  const StackProfile& profile_;
  std::vector<StackShape> shapes_;
  CallTree tree_;
  bool has_evaluation_ = true;
  std::map<std::tuple<std::uint32_t, ThreadRole, ThreadState>, StackMeaning> meanings_;
  std::map<int, std::size_t> first_step_;  // By rank: the interval.
  std::set<Work> recurring_;               // Seen after the first step.
  std::uint64_t samples_since_first_step_ = 0;
};

}  // namespace

void interpret_stacks(const StackProfile& profile, bool is_from_start, const MeaningVisitor& visit) {
  StackInterpreter(profile, is_from_start).visit_all(visit);
}

}  // namespace fw
