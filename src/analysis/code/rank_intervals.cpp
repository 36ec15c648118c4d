#include "analysis/code/rank_intervals.h"

#include <fmt/core.h>

#include <map>
#include <string>
#include <tuple>

#include "core/base/text.h"

namespace fw {
namespace {

StackTraits traits_of_frame(const CodeFrame& frame) {
  StackTraits traits{.place = stable_hash(fmt::format("{}\n{}\n{}", frame.file, frame.function, frame.line))};
  if (is_users_file(frame.file)) {
    traits.is_preparing =
        contains_any(lower(frame.function), {"preprocess", "prepare", "tokeniz", "download", "cache"});
    traits.is_serving = is_one_of(frame.callee, {"os.system", "input"});
    return traits;
  }
  traits.is_pipeline =
      contains_any(frame.file, {"/pipelining/", "/runtime/pipe/", "/p2p_communication.py"}) ||
      (frame.file.ends_with("/distributed_c10d.py") &&
       is_one_of(frame.function, {"send", "recv", "isend", "irecv", "batch_isend_irecv"}));
  traits.is_barrier = contains(frame.function, "barrier");
  traits.is_data_worker = frame.function == "_worker_loop";
  traits.is_data_loader = frame.file.ends_with("/dataloader.py");
  traits.is_joining = frame.function == "init_process_group";
  traits.is_serving = is_one_of(base_name(frame.file), {"subprocess.py", "pdb.py", "base_events.py"});
  return traits;
}

class TraitsOfStacks {
 public:
  explicit TraitsOfStacks(const StackProfile& profile) : profile_(profile) {}

  const StackTraits& of(std::uint32_t stack) {
    constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
    const auto [entry, is_new] = stacks_.try_emplace(stack);
    StackTraits& traits = entry->second;
    if (!is_new) return traits;
    for (const std::uint32_t index : profile_.stacks[stack]) {
      const auto [frame, is_new_frame] = frames_.try_emplace(index);
      if (is_new_frame) frame->second = traits_of_frame(profile_.frames[index]);
      traits.place = traits.place * kMixer + frame->second.place;
      traits.is_pipeline |= frame->second.is_pipeline;
      traits.is_barrier |= frame->second.is_barrier;
      traits.is_data_worker |= frame->second.is_data_worker;
      traits.is_data_loader |= frame->second.is_data_loader;
      traits.is_joining |= frame->second.is_joining;
      traits.is_preparing |= frame->second.is_preparing;
      traits.is_serving |= frame->second.is_serving;
    }
    return traits;
  }

 private:
  const StackProfile& profile_;
  std::map<std::uint32_t, StackTraits> frames_, stacks_;
};

}  // namespace

bool Sighting::is_waiting() const {
  return meaning->activity == Activity::kCollective || meaning->activity == Activity::kSynchronize ||
         (meaning->is_in_backward && count.state == ThreadState::kSleeping);
}

RanksAt Sighting::where() const {
  return {.site = meaning->site,
          .calling = meaning->calling,
          .phase = meaning->phase,
          .activity = meaning->activity};
}

void visit_rank_intervals(const StackProfile& profile, bool is_from_start,
                          const std::function<void(const RankInterval&)>& visit) {
  TraitsOfStacks traits(profile);
  std::map<std::tuple<std::uint32_t, ThreadRole, Phase, Activity>, StackMeaning> meanings;
  std::map<int, RankInterval> ranks;
  TimeRange current;
  const auto flush = [&] {
    for (const auto& [rank, interval] : ranks) {
      if (!interval.main.empty()) visit(interval);
    }
    ranks.clear();
  };
  interpret_stacks(profile, is_from_start,
                   [&](const StackInterval& interval, const StackCount& count, const StackMeaning& meaning) {
                     if (interval.time != current) flush();
                     current = interval.time;
                     if (!(count.seconds > 0)) return;
                     const StackMeaning& kept =
                         meanings
                             .try_emplace({count.stack, count.role, meaning.phase, meaning.activity}, meaning)
                             .first->second;
                     RankInterval& own =
                         ranks.try_emplace(count.rank, RankInterval{count.rank, interval.time}).first->second;
                     (count.role == ThreadRole::kMain ? own.main : own.helpers)
                         .push_back({count, &kept, &traits.of(count.stack)});
                   });
  flush();
}

}  // namespace fw
