#pragma once

#include <memory>
#include <vector>

#include "core/job/event.h"
#include "core/metrics/catalogue.h"

namespace fw {

struct StackProfile;

struct Reading {
  const Metric* metric;
  double value;
};

// Readings of one subject, taken together.
struct Batch {
  Labels labels;
  std::vector<Reading> readings;
  Millis time = 0;
  Millis interval = 0;
};

// All that one round of sampling produced.
struct Tick {
  std::vector<Batch> batches;
  std::vector<Event> events;
  std::vector<Document> documents;
  Losses losses;
  std::vector<std::pair<Labels, std::vector<unsigned>>> gpu_processes;  // For the agent. They are not stored.
  std::vector<std::shared_ptr<const StackProfile>> stacks;              // Each has tables of its own.
};

}  // namespace fw
