#include "analysis/code/lost_time.h"

#include <algorithm>
#include <cmath>

namespace fw {
namespace {

// Importing a framework and making a model take this long on a sound machine, whatever the program.
constexpr double kUsualSetUpSeconds = 30;
// Even so, it is the matter with a run that is hardly anything else.
constexpr double kNearlyAllSetUp = 0.8;

VerdictCause cause_of_phase(Phase phase) {
  using enum VerdictCause;
  constexpr std::array kCauses = {kStartUp,       kCompilation,   kDataLoading, kNone,
                                  kCommunication, kCheckpointing, kEvaluation,  kUnknown};
  return kCauses[static_cast<std::size_t>(phase)];
}

VerdictCause cause_of_sample(const StackMeaning& meaning, ThreadState state, bool has_gpus) {
  using enum VerdictCause;
  if (meaning.phase == Phase::kOther) return meaning.activity == Activity::kUnknown ? kUnknown : kHostCode;
  if (meaning.phase != Phase::kStep || meaning.activity != Activity::kSynchronize)
    return cause_of_phase(meaning.phase);
  if (has_gpus) return kSynchronization;
  // On a CPU there is nothing to wait for but the arithmetic.
  return state == ThreadState::kInterpreting ? kHostCode : kNone;
}

// The rest of a run also gets a little faster once a fault no longer empties its caches.
double highest_share(double share, double samples) {
  constexpr double kSideEffects = 0.1;
  return std::min(1.0, share + 2 * sampling_error(share, samples) + kSideEffects * share * (1 - share));
}

class LossFinder {
  using enum VerdictCause;

 public:
  LossFinder(const MainThreadTime& time, const GpuIdleness& gpus, double coverage)
      : time_(time), gpus_(gpus), coverage_(coverage), total_(time.seconds()) {
    for (const auto& [rank, one] : time.ranks) samples_ += one.samples;
    starved_ = time.set_up.while_starved;
    for (const auto& [cause, tally] : time.by_cause) starved_ += tally.while_starved;
    if (time.set_up.seconds < kNearlyAllSetUp * total_)
      usual_set_up_ =
          std::min(time.set_up.seconds, kUsualSetUpSeconds * static_cast<double>(time.ranks.size()));
  }

  std::vector<LostTime> find(double straggling) {
    add_start_up();
    double waited = straggling / coverage_ * total_;
    for (const VerdictCause cause : {kCompilation, kCheckpointing, kEvaluation}) waited += add_pause(cause);
    add(kCommunication, time_.of(kCommunication),
        std::min(time_.of(kCommunication).seconds - waited, most_communication()));
    if (gpus_.is_known()) {
      add_what_gpus_waited_for();
    } else {
      for (const VerdictCause cause : {kDataLoading, kHostCode})
        add(cause, time_.of(cause), time_.of(cause).seconds);
    }
    std::ranges::stable_sort(lost_, std::greater(), &LostTime::share);
    return std::move(lost_);
  }

 private:
  LostTime* add(VerdictCause cause, const LineTally& tally, double seconds, double samples = 0) {
    if (seconds <= 0 || tally.seconds <= 0) return nullptr;
    const double share = std::min(1.0, seconds / total_);
    return &lost_.emplace_back(LostTime{
        .cause = cause,
        .share = share * coverage_,
        .weight =
            std::min(1.0, seconds / std::max(seconds, total_ - usual_set_up_ - time_.of(kUnknown).seconds)),
        .most_share = highest_share(share, samples > 0 ? samples : samples_) * coverage_,
        .spent = tally.seconds / total_ * coverage_,
        .line = tally.hottest(),
        .blocked = tally.blocked / tally.seconds,
        .in_files = tally.in_files / tally.seconds});
  }

  // A collective first waits for the rank's own queued kernels, which is no loss.
  double most_communication() const {
    return gpus_.waiting_at_most() * total_ - time_.set_up.seconds - time_.of(kStartUp).seconds;
  }

  void add_start_up() {
    const LineTally& own = time_.of(kStartUp);
    const double unusual = time_.set_up.seconds - usual_set_up_;
    add(kStartUp, unusual > own.seconds ? time_.set_up : own, own.seconds + unusual);
  }

  // While one rank saves or evaluates, all wait. Gives the others' seconds.
  double add_pause(VerdictCause cause) {
    const LineTally& tally = time_.of(cause);
    const double mean = tally.seconds / total_;
    const auto own = [&](const MainThreadTime::Rank& rank) {
      return rank.by_cause[static_cast<std::size_t>(cause)];
    };
    const auto stands_out = [&](const MainThreadTime::Rank& rank) {
      return own(rank) / rank.seconds > 1.5 * mean + 3 * sampling_error(mean, rank.samples);
    };
    std::vector<int> ranks;
    double longest = 0, samples = 0;
    for (const auto& [number, rank] : time_.ranks) {
      if (!time_.ranks_wait_for_each_other || !stands_out(rank)) continue;
      ranks.push_back(number);
      if (own(rank) > longest) std::tie(longest, samples) = std::pair(own(rank), rank.samples);
    }
    const double seconds = std::max(tally.seconds, longest * static_cast<double>(time_.ranks.size()));
    if (LostTime* lost = add(cause, tally, seconds, samples)) lost->ranks = std::move(ranks);
    return seconds - tally.seconds;
  }

  // The host runs ahead of a GPU, so its work is lost only as far as the GPU stood idle.
  void add_what_gpus_waited_for() {
    const LineTally &data = time_.of(kDataLoading), &host = time_.of(kHostCode);
    double idle_starved = gpus_.while_starved() * starved_,
           idle_fed = gpus_.otherwise() * (total_ - starved_);
    for (const LineTally* pause : {&time_.set_up, &time_.of(kStartUp), &time_.of(kCompilation),
                                   &time_.of(kCheckpointing), &time_.of(kUnknown)}) {
      idle_starved -= pause->while_starved;
      idle_fed -= pause->seconds - pause->while_starved;
    }
    const double in_starved = data.while_starved + host.while_starved,
                 in_fed = data.seconds + host.seconds - in_starved;
    const auto exposed = [](double idle, double work) {
      return work > 0 ? std::clamp(idle / work, 0.0, 1.0) : 0;
    };
    const double of_starved = exposed(idle_starved, in_starved), of_fed = exposed(idle_fed, in_fed);
    // A line that takes as much of the busy periods as of the starved ones does not explain them.
    const double usual_rate =
        total_ - starved_ > total_ / 10 ? starved_ / (total_ - starved_) * (1 - of_fed) : 0;
    const auto lost_at = [&](double seconds, double while_starved) {
      return while_starved * of_starved + (seconds - while_starved) * of_fed;
    };
    for (const VerdictCause cause : {kDataLoading, kHostCode}) {
      const LineTally& tally = time_.of(cause);
      LostTime* lost = add(cause, tally, lost_at(tally.seconds, tally.while_starved));
      auto line = tally.hottest([&](const LineTally::Line& one) {
        return lost_at(one.seconds, one.while_starved) -
               usual_rate * of_starved * (one.seconds - one.while_starved);
      });
      if (lost && line) lost->line = std::move(line);
    }
    add_idleness_within_steps(idle_starved - in_starved - time_.of(kCommunication).while_starved -
                              time_.of(kEvaluation).while_starved);
  }

  // Each wait for a result drains the GPU's queue. Without such waits, the host launches too slowly.
  void add_idleness_within_steps(double seconds) {
    constexpr double kOfSteps = 0.15;
    const LineTally &waits = time_.of(kSynchronization), &model = time_.of(kNone);
    const double in_steps = waits.while_starved + model.while_starved;
    if (seconds < kOfSteps * in_steps) return;
    if (waits.while_starved >= kOfSteps * in_steps) {
      add(kSynchronization, waits, std::min(seconds, in_steps));
      return;
    }
    // One cause has one figure, and the larger part gives the line.
    const auto own = std::ranges::find(lost_, kHostCode, &LostTime::cause);
    const double own_seconds = own == lost_.end() ? 0 : own->share / coverage_ * total_;
    const auto own_line = own == lost_.end() ? std::nullopt : own->line;
    if (own != lost_.end()) lost_.erase(own);
    const bool is_launching = seconds > own_seconds;
    LostTime* lost =
        add(kHostCode, is_launching ? model : time_.of(kHostCode), own_seconds + std::min(seconds, in_steps));
    if (!lost) return;
    lost->is_launching = is_launching;
    if (!is_launching) lost->line = own_line;
  }

  const MainThreadTime& time_;
  const GpuIdleness& gpus_;
  double coverage_, total_, samples_ = 0, starved_ = 0, usual_set_up_ = 0;
  std::vector<LostTime> lost_;
};

}  // namespace

double sampling_error(double share, double samples) {
  return samples > 0 ? std::sqrt(std::max(0.0, share * (1 - share)) / samples) : 0;
}

void MainThreadTime::add(const StackCount& count, const StackMeaning& meaning, bool has_gpus,
                         double starved) {
  const VerdictCause cause = cause_of_sample(meaning, count.state, has_gpus);
  const bool is_set_up =
      cause == VerdictCause::kStartUp &&
      (!meaning.site || meaning.activity == Activity::kSetUp || meaning.activity == Activity::kCollective);
  (is_set_up ? set_up : by_cause[cause]).add(count, meaning, starved);
  Rank& rank = ranks[count.rank];
  rank.seconds += count.seconds;
  rank.samples += count.samples;
  rank.by_cause[static_cast<std::size_t>(cause)] += count.seconds;
  ranks_wait_for_each_other |= meaning.activity == Activity::kCollective;
}

void MainThreadTime::add(const ByPhase& seconds) {
  for (const PhaseInfo& one : kPhases)
    (one.phase == Phase::kStartUp ? set_up : by_cause[cause_of_phase(one.phase)]).add(seconds[one.phase]);
  ranks[static_cast<int>(ranks.size())].seconds = seconds.total();
}

const LineTally& MainThreadTime::of(VerdictCause cause) const {
  static const LineTally none;
  const auto found = by_cause.find(cause);
  return found == by_cause.end() ? none : found->second;
}

double MainThreadTime::seconds() const {
  double total = 0;
  for (const auto& [number, rank] : ranks) total += rank.seconds;
  return total;
}

std::vector<LostTime> find_lost_time(const MainThreadTime& time, const GpuIdleness& gpus, double coverage,
                                     double straggling) {
  return time.seconds() > 0 && coverage > 0 ? LossFinder(time, gpus, coverage).find(straggling)
                                            : std::vector<LostTime>();
}

}  // namespace fw
