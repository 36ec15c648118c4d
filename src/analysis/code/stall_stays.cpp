#include "analysis/code/stall_stays.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "core/base/text.h"

namespace fw {
namespace {

const Sighting& commonest_sighting(const std::vector<Sighting>& sightings) {
  return *std::ranges::max_element(sightings, {}, [](const Sighting& one) { return one.count.seconds; });
}

// A rank may have other children, such as a tracker's service, which are in none of the user's code.
std::vector<Sighting> workers_at_an_item(const RankInterval& interval) {
  std::vector<Sighting> workers = interval.helpers;
  std::erase_if(workers, [](const Sighting& one) {
    return one.count.role != ThreadRole::kLoader || one.meaning->activity == Activity::kIdle ||
           (!one.meaning->site && one.meaning->phase != Phase::kData);
  });
  return workers;
}

bool is_idle_worker(const Sighting& one) {
  return one.count.role == ThreadRole::kLoader && one.meaning->activity == Activity::kIdle &&
         one.traits->is_data_worker;
}

// Whether the rank's threads of `role` did something that its main thread may be waiting for.
bool is_helped_by(const RankInterval& interval, ThreadRole role) {
  constexpr double kSomeOfTheTime = 0.1;
  double seconds = 0;
  for (const Sighting& one : interval.helpers) {
    const StackMeaning& meaning = *one.meaning;
    if (one.count.role != role || meaning.activity == Activity::kIdle) continue;
    const bool computes = one.is_running() && !one.is_waiting() && meaning.activity != Activity::kUnknown &&
                          meaning.activity != Activity::kSleep;
    const bool goes_on =
        meaning.site &&
        (role == ThreadRole::kLoader ? !one.is_dormant() : meaning.activity == Activity::kFileAccess);
    if (computes || goes_on || meaning.phase == Phase::kCompilation) seconds += one.count.seconds;
  }
  return seconds > kSomeOfTheTime * to_seconds(interval.time.length());
}

}  // namespace

bool Spots::take(const std::vector<Sighting>& sightings, TimeRange time) {
  constexpr std::size_t kFewLines = 4;
  constexpr std::int64_t kSamplesToKnowThem = 30, kSamplesToKnowOne = 6, kSamplesToHaveLeft = 3;
  const auto find = [&](const Sighting& one) {
    return std::ranges::find(spots_, one.traits->place, [](const Spot& spot) { return spot.traits.place; });
  };
  double all = 0, unknown = 0;
  for (const Sighting& one : sightings) {
    all += one.count.seconds;
    if (find(one) - spots_.begin() >= settled_) unknown += one.count.seconds;
  }
  const bool are_known = samples_ >= (spots_.size() == 1 ? kSamplesToKnowOne : kSamplesToKnowThem);
  const bool is_elsewhere = 2 * unknown > all;
  if (is_elsewhere && (are_known || spots_.size() >= kFewLines || samples_since_ >= kSamplesToHaveLeft))
    return false;

  const bool may_have_left = is_elsewhere && samples_ >= kSamplesToKnowOne;
  if (!may_have_left) settled_ = std::ssize(spots_);
  const std::int64_t samples_before = samples_;
  std::vector<Sighting> ordered = sightings;
  std::ranges::sort(ordered, std::greater(), [](const Sighting& one) { return one.count.seconds; });
  for (const Sighting& one : ordered) {
    if (find(one) == spots_.end() && spots_.size() < kFewLines) spots_.push_back({*one.traits, one.where()});
    const auto spot = find(one);
    (spot == spots_.end() ? stray_ : spot->seconds) += one.count.seconds;
    samples_ += one.count.samples;
    if (one.is_running()) running_ += one.count.seconds;
    if (one.count.state == ThreadState::kInterpreting) interpreting_ += one.count.seconds;
  }
  if (settled_ == 0) settled_ = std::ssize(spots_);
  samples_since_ = may_have_left ? samples_since_ + samples_ - samples_before : 0;
  seconds_ += all;
  const bool is_dormant = !sightings.empty() && std::ranges::all_of(sightings, &Sighting::is_dormant);
  dormant_ = {!is_dormant ? time.end : dormant_.length() > 0 ? dormant_.start : time.start, time.end};
  if (dormant_.length() > longest_dormant_.length()) longest_dormant_ = dormant_;
  return true;
}

// A loop that calls anything but a clock or a flag may be getting work done.
bool Spots::is_small_loop(const Spot& main) const {
  return main.at.site && 2 * interpreting_ > seconds_ && std::ranges::all_of(spots_, [&](const Spot& spot) {
           return spot.at.site && spot.at.site->function == main.at.site->function &&
                  (spot.at.calling.empty() ||
                   contains_any(spot.at.calling,
                                {"time", "perf_counter", "monotonic", "threading", "is_set", "exists"}));
         });
}

void Spots::describe(Stay& stay) const {
  constexpr double kFewStrays = 0.05;
  constexpr std::int64_t kHasTrained = 10;
  const Spot& main = *std::ranges::max_element(spots_, {}, &Spot::seconds);
  const bool has_run = 2 * longest_dormant_.length() < stay.time.length();
  stay.at = main.at;
  stay.traits = main.traits;
  stay.dormant = longest_dormant_;
  stay.is_spinning = 2 * running_ > seconds_;
  stay.may_take_long = is_done_by_one_rank(main.at.phase) || main.traits.is_serving ||
                       (main.traits.is_preparing && (has_run || stay.steps_seen < kHasTrained));
  stay.at.standstill = stay.is_spinning ? Standstill::kSpinning : Standstill::kBlocked;
  if (stray_ > kFewStrays * seconds_) {
    stay.kind = has_run ? StayKind::kWorking : StayKind::kStuck;
  } else if (!stay.is_spinning) {
    const bool transfers = has_run && (main.at.activity == Activity::kFileAccess || !main.at.site);
    stay.kind = transfers ? StayKind::kWorking : StayKind::kStuck;
  } else if (is_small_loop(main)) {
    stay.kind = StayKind::kStuck;
  } else {
    stay.kind =
        spots_.size() == 1 && 2 * interpreting_ < seconds_ ? StayKind::kNativeCall : StayKind::kWorking;
  }
}

RankStays::Key RankStays::key_of(const Sighting& sighting, const RankInterval& interval) {
  // A loader's wait goes round a loop of its own every few seconds.
  if (sighting.meaning->activity == Activity::kLoaderWait &&
      (sighting.traits->is_data_loader || !workers_at_an_item(interval).empty()))
    return {Footing::kLoader};
  if (!sighting.is_waiting() && !sighting.meaning->is_in_backward &&
      sighting.meaning->activity != Activity::kModel)
    return {};
  // One that sleeps in a collective and wakes now and then goes through many of them.
  return {Footing::kOneCall, sighting.traits->place, sighting.is_dormant()};
}

std::optional<RankStays::Key> RankStays::key_of(const RankInterval& interval) {
  const Key key = key_of(interval.main[0], interval);
  const bool is_one =
      std::ranges::all_of(interval.main, [&](const Sighting& one) { return key_of(one, interval) == key; });
  return is_one ? std::optional(key) : std::nullopt;
}

Stay RankStays::judged(const OpenStay& open) {
  Stay stay = open.stay;
  const bool has_spots = 2 * open.spots.seconds() > to_seconds(stay.time.length());
  if (has_spots) open.spots.describe(stay);
  if (open.key.footing == Footing::kLoader) {
    if (stay.kind == StayKind::kNativeCall) stay.kind = StayKind::kWorking;
    if (!has_spots) stay.kind = StayKind::kStuck;
    stay.has_idle_worker = 2 * open.with_idle_worker > stay.time.length();
    stay.at.standstill = has_spots ? Standstill::kWorkerStuck : Standstill::kNoBatch;
    stay.at.activity = Activity::kLoaderWait;
    // An evaluation's loader may be slow, but it does not stop.
    stay.may_take_long = (stay.may_take_long || is_done_by_one_rank(open.stay.at.phase)) &&
                         2 * stay.dormant.length() < stay.time.length();
  } else if (open.key.footing == Footing::kOneCall) {
    stay.kind = open.is_waiting       ? StayKind::kWaiting
                : open.key.is_dormant ? StayKind::kStuck
                                      : StayKind::kNativeCall;
    // Only some ranks calling a collective in a checkpoint or an evaluation is a common cause of hangs.
    stay.may_take_long &= stay.at.activity != Activity::kCollective;
  }
  if (stay.kind != StayKind::kStuck) stay.at.standstill = Standstill::kWaiting;
  if (2 * open.helped > stay.time.length()) stay.kind = StayKind::kWorking;
  return stay;
}

RankStays::Habit* RankStays::habit_at(std::uint64_t place) {
  constexpr std::size_t kHabitsKept = 128;
  return habits_.size() < kHabitsKept || habits_.contains(place) ? &habits_[place] : nullptr;
}

void RankStays::open(const Key& key, const RankInterval& interval) {
  const Sighting& main = commonest_sighting(interval.main);
  const Habit habit = habits_.contains(key.place) ? habits_.at(key.place) : Habit();
  open_ = {.key = key,
           .stay = {.time = interval.time,
                    .at = main.where(),
                    .longest_here = habit.longest,
                    .samples_here = habit.samples,
                    .steps_seen = steps_seen_},
           .is_waiting = main.is_waiting(),
           .is_in_backward = main.meaning->is_in_backward};
  extend(interval);
}

bool RankStays::extend(const RankInterval& interval) {
  OpenStay& open = *open_;
  const Footing footing = open.key.footing;
  if (!open.spots.take(footing == Footing::kLoader ? workers_at_an_item(interval) : interval.main,
                       interval.time))
    return false;
  open.stay.left_by = open.stay.time.end = interval.time.end;
  const bool waits_for_threads = footing == Footing::kLoader    ? open.spots.seconds() == 0
                                 : footing == Footing::kOneCall ? open.is_in_backward
                                                                : !open.stay.at.calling.ends_with("sleep");
  if ((waits_for_threads && is_helped_by(interval, ThreadRole::kOther)) ||
      (footing == Footing::kOwnCode && is_helped_by(interval, ThreadRole::kLoader)))
    open.helped += interval.time.length();
  if (std::ranges::any_of(interval.helpers, is_idle_worker)) open.with_idle_worker += interval.time.length();
  return true;
}

void RankStays::close(Millis left_by) {
  constexpr std::ptrdiff_t kLatestKept = 4, kLongKept = 8;
  if (!open_) return;
  Stay stay = judged(*open_);
  stay.left_by = left_by;
  Habit* habit = stay.may_take_long || stay.kind == StayKind::kWorking ? nullptr : habit_at(open_->key.place);
  if (habit) habit->longest = std::max(habit->longest, stay.time.length());
  open_.reset();
  if (stay.kind == StayKind::kWorking) return;
  closed_.push_back(std::move(stay));
  if (std::ssize(closed_) > kLatestKept + kLongKept)
    closed_.erase(std::ranges::min_element(closed_.begin(), closed_.end() - kLatestKept, {},
                                           [](const Stay& one) { return one.time.length(); }));
}

void RankStays::learn(const RankInterval& interval, std::optional<std::uint64_t> stayed_at) {
  constexpr std::int64_t kCountedInEach = 3;
  std::int64_t in_model = 0;
  for (const Sighting& one : interval.main) {
    if (Habit* habit = one.is_waiting() ? habit_at(one.traits->place) : nullptr)
      habit->samples += one.count.samples;
    const bool is_step = one.meaning->is_in_model || one.meaning->is_in_backward;
    if (is_step && one.traits->place != stayed_at) in_model += one.count.samples;
  }
  steps_seen_ += std::min(in_model, kCountedInEach);
  if (in_model > 0) last_step_ = interval.time.end;
  const Sighting& main = commonest_sighting(interval.main);
  if (main.meaning->site) last_place_ = main.where();
}

void RankStays::take(const RankInterval& interval) {
  // What was not sampled, as while the job was suspended, is not known to be a stay.
  constexpr Millis kUnseen = 20 * kSecond;
  if (interval.time.end <= last_seen_) return;
  if (interval.time.start - last_seen_ > kUnseen) close(last_seen_);
  last_seen_ = interval.time.end;
  last_interval_ = interval.time.length();
  const auto stayed_at = open_ ? std::optional(open_->key.place) : std::nullopt;
  const std::optional<Key> key = key_of(interval);
  if (!open_ || key != open_->key || !extend(interval)) {
    close(interval.time.end);
    if (key) open(*key, interval);
  }
  learn(interval, stayed_at);
}

std::vector<Stay> RankStays::stays() const {
  std::vector<Stay> all = closed_;
  if (open_) all.push_back(judged(*open_));
  std::erase_if(all, [](const Stay& stay) { return stay.kind == StayKind::kWorking; });
  return all;
}

}  // namespace fw
