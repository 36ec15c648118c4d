#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "analysis/code/rank_intervals.h"

namespace fw {

enum class StayKind : std::uint8_t {
  kWaiting,     // For other ranks, or for its GPU.
  kNativeCall,  // On a core, in one call: either long arithmetic, or a wait for a GPU's queue.
  kStuck,
  kWorking
};

// A stretch of whole intervals in which a rank's main thread stayed in one place, or in one small loop.
struct Stay {
  TimeRange time;
  Millis left_by = 0;  // The end of the interval in which it moved on, else that of `time`.
  StayKind kind = StayKind::kWorking;
  RanksAt at;
  TimeRange dormant{0, 0};       // The longest part in which it, or the worker that it waits for, never ran.
  bool is_spinning = false;      // It kept a core busy.
  bool may_take_long = false;    // As a checkpoint does.
  bool has_idle_worker = false;  // While a slow loader delivers, none of its workers rests.
  StackTraits traits;

  // What the rank had done before.
  Millis longest_here = 0;
  std::int64_t samples_here = 0;
  std::int64_t steps_seen = 0;  // Samples in the model's work, of which only a few count in each interval.
};

// The few lines that some threads keep to.
class Spots {
 public:
  // False, and nothing is taken, if most of them have moved elsewhere.
  bool take(const std::vector<Sighting>& sightings, TimeRange time);
  // Fills in what it knows.
  void describe(Stay& stay) const;
  double seconds() const { return seconds_; }

 private:
  struct Spot {
    StackTraits traits;
    RanksAt at;
    double seconds = 0;
  };

  bool is_small_loop(const Spot& main) const;

  std::vector<Spot> spots_;
  // How many of them the threads have come back from. A later one may be where they have moved to.
  std::ptrdiff_t settled_ = 0;
  std::int64_t samples_since_ = 0;  // They were last at the settled ones.
  std::int64_t samples_ = 0;
  double seconds_ = 0, running_ = 0, interpreting_ = 0, stray_ = 0;
  TimeRange dormant_{0, 0}, longest_dormant_{0, 0};
};

// Cuts one rank's time into stays, and keeps the latest and the longest.
class RankStays {
 public:
  // Intervals that are not later than the last are skipped, so a range may be read again.
  void take(const RankInterval& interval);

  // In order, with the one that goes on.
  std::vector<Stay> stays() const;
  Millis last_seen() const { return last_seen_; }
  Millis last_interval() const { return last_interval_; }
  const RanksAt& last_place() const { return last_place_; }
  // The end of the last interval in which it was seen to go through the model's work.
  Millis last_step() const { return last_step_; }

 private:
  enum class Footing : std::uint8_t { kOneCall, kLoader, kOwnCode };
  // It must be the same for every sample of a stay.
  struct Key {
    Footing footing = Footing::kOwnCode;
    std::uint64_t place = 0;
    bool is_dormant = false;

    bool operator==(const Key&) const = default;
  };
  struct OpenStay {
    Key key;
    Stay stay;
    Spots spots;
    bool is_waiting = false, is_in_backward = false;
    Millis helped = 0;  // While its workers or threads visibly worked.
    Millis with_idle_worker = 0;
  };
  struct Habit {
    Millis longest = 0;
    std::int64_t samples = 0;
  };

  static Key key_of(const Sighting& sighting, const RankInterval& interval);
  static std::optional<Key> key_of(const RankInterval& interval);
  static Stay judged(const OpenStay& open);
  bool extend(const RankInterval& interval);
  void open(const Key& key, const RankInterval& interval);
  void close(Millis left_by);
  void learn(const RankInterval& interval, std::optional<std::uint64_t> stayed_at);
  Habit* habit_at(std::uint64_t place);

  std::optional<OpenStay> open_;
  std::vector<Stay> closed_;
  std::map<std::uint64_t, Habit> habits_;
  RanksAt last_place_;
  Millis last_seen_ = -kForever, last_step_ = -kForever;
  Millis last_interval_ = 0;
  std::int64_t steps_seen_ = 0;
};

}  // namespace fw
