#pragma once

#include <cmath>

#include "store/prometheus/stay.h"

namespace fw {

// Jobs that nobody announced are known by a series that exists while they run.

// For each combination of these labels in the window, a time by which it had appeared.
std::vector<std::pair<Labels, Millis>> first_sightings(Engine& engine, const std::string& selector,
                                                       const std::string& labels, TimeRange window);

// An unbroken stretch of one series.
struct Sighting {
  Labels labels;
  TimeRange span;
  Millis interval = 0;
};
std::vector<Sighting> sightings(Engine& engine, const std::string& selector);

// The stay of `worker` that the sighting is part of. A new one has these facts.
Stay& stay_for(std::vector<Stay>& stays, const Sighting& sighting, const RecordingFacts& facts);
// Ends those that are no longer seen. How they ended is not known.
void end_past_stays(std::vector<Stay>& stays, Millis now);

// "gpu01" of "gpu01:9100".
std::string host_of_instance(const Labels& labels);
// Whether flopwatch itself has told the engine of this job, which then needs no guessing.
bool is_known_to_us(Engine& engine, const std::vector<Stay>& stays);

}  // namespace fw
