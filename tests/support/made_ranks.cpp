#include "support/made_ranks.h"

#include <algorithm>
#include <map>
#include <random>
#include <string>

namespace fw::test {
namespace {

CodeFrame torch_frame(const std::string& file, const char* function) {
  return {"/env/lib/python3.13/site-packages/torch/" + file, function, 100};
}

Doing in_main(int line, ThreadState state, const std::vector<CodeFrame>& inner, const char* callee = "") {
  Doing one{{{"/job/train.py", "<module>", 50}, {"/job/train.py", "main", line, callee}}, state};
  one.frames.insert(one.frames.end(), inner.begin(), inner.end());
  return one;
}

std::uint32_t number_of_stack(StackProfile& profile, const std::vector<CodeFrame>& frames) {
  const auto number = [](auto& all, const auto& one) {
    if (std::ranges::find(all, one) == all.end()) all.push_back(one);
    return static_cast<std::uint32_t>(std::ranges::find(all, one) - all.begin());
  };
  std::vector<std::uint32_t> stack;
  stack.reserve(frames.size());
  for (const CodeFrame& frame : frames) stack.push_back(number(profile.frames, frame));
  return number(profile.stacks, stack);
}

}  // namespace

Doing Doing::within(const char* function) const {
  Doing called = *this;
  called.frames[1].function = function;
  called.frames.insert(called.frames.begin() + 1, {"/job/train.py", "main", 40});
  return called;
}

namespace doing {

using enum ThreadState;

Doing forward() { return in_main(20, kNative, {torch_frame("nn/modules/module.py", "_call_impl")}); }
Doing backward() {
  return in_main(21, kNative,
                 {torch_frame("_tensor.py", "backward"), torch_frame("autograd/__init__.py", "backward")});
}
Doing gradients_wait() { return {backward().frames, kSleeping}; }
Doing all_reduce() {
  return in_main(22, kSleeping, {torch_frame("distributed/distributed_c10d.py", "all_reduce")});
}
Doing barrier() {
  return in_main(23, kSleeping, {torch_frame("distributed/distributed_c10d.py", "barrier")});
}
Doing item() { return in_main(24, kNative, {}, "loss.item"); }
Doing send() { return in_main(25, kSleeping, {torch_frame("distributed/distributed_c10d.py", "send")}); }
Doing sleep() { return in_main(27, kSleeping, {}, "time.sleep"); }
Doing python(int line) { return in_main(line, kInterpreting, {}); }
Doing save() { return in_main(30, kDiskWait, {torch_frame("serialization.py", "save")}); }

Doing loader_wait() {
  const char* file = "utils/data/dataloader.py";
  return in_main(19, kSleeping,
                 {torch_frame(file, "__next__"), torch_frame(file, "_next_data"),
                  torch_frame(file, "_get_data"), torch_frame(file, "_try_get_data")});
}

Doing worker_idle() {
  return {.frames = {torch_frame("utils/data/_utils/worker.py", "_worker_loop"),
                     {"/env/lib/python3.13/multiprocessing/queues.py", "get", 100}},
          .state = kSleeping,
          .role = ThreadRole::kLoader};
}

Doing worker_sleep() {
  return {.frames = {torch_frame("utils/data/_utils/worker.py", "_worker_loop"),
                     torch_frame("utils/data/_utils/fetch.py", "fetch"),
                     {"/job/train.py", "__getitem__", 8, "time.sleep"}},
          .state = kSleeping,
          .role = ThreadRole::kLoader};
}

}  // namespace doing

StackProfile MadeRanks::part(int first_rank, int end_rank, int first_second, int end_second) const {
  StackProfile profile{.node = "a"};
  std::mt19937 random(seed * 1000003 + static_cast<std::uint32_t>(first_rank * 1009 + first_second));
  for (int second = first_second; second < end_second; second += tick) {
    StackInterval interval{{second * kSecond, (second + tick) * kSecond}};
    for (int rank = first_rank; rank < end_rank; ++rank) {
      const Doings all = at(rank, second);
      std::vector<double> weights;
      for (const Doing& one : all) weights.push_back(one.role == ThreadRole::kMain ? one.weight : 0);
      std::map<std::size_t, int> drawn;
      std::discrete_distribution<std::size_t> draw(weights.begin(), weights.end());
      for (int i = 0; i < samples_per_tick && !all.empty(); ++i) ++drawn[draw(random)];
      for (std::size_t i = 0; i < all.size(); ++i) {
        const int samples = all[i].role == ThreadRole::kMain ? drawn[i] : samples_per_tick;
        if (samples == 0) continue;
        interval.counts.push_back({rank, all[i].role, all[i].state, number_of_stack(profile, all[i].frames),
                                   static_cast<std::uint32_t>(samples),
                                   1.0 * tick * samples / samples_per_tick, all[i].has_run});
      }
    }
    profile.intervals.push_back(std::move(interval));
  }
  return profile;
}

}  // namespace fw::test
