#pragma once

#include "store/prometheus/engine.h"
#include "store/recording/recording_file.h"
#include "store/store.h"

namespace fw {

// Who makes a set of series.
enum class Exporter {
  kOurJob,
  kOurNode,
  kDcgm,
  kJobstatsGpu,
  kJobstatsCgroup,
  kNodeExporter,
  kCadvisor,
  kStateMetrics,
  kInferenceServer
};

// The time that one part of a job spent on one node, and where its series are.
struct Placement {
  RecordingOutline outline;
  std::map<Exporter, Labels> sources;  // The labels that each one's series have.
  bool is_written = false;             // By remote write, so that its schedule tells the intervals.
  std::map<std::string, Millis, std::less<>> paces;

  RecordingFacts& facts() { return *outline.facts; }
  const RecordingFacts& facts() const { return *outline.facts; }
  TimeRange span() const {
    return {facts().start,
            std::max(facts().start, outline.ending ? outline.ending->time : outline.sampled.end)};
  }
  Millis interval() const { return facts().schedule.interval_at(span().length()); }
  Labels worker() const {
    return {{label::kNode, facts().node},
            {label::kWorker, facts().worker.empty() ? facts().node : facts().worker}};
  }
};

// A sign that there is a job.
struct JobCandidate {
  std::string id;
  Millis latest_start = 0;  // It was created no later.
  Labels keys;              // For its finder.
  bool is_scraped = false;  // An agent's /metrics has shown it.
};

// One way to find jobs in an engine.
struct JobFinder {
  // Those seen in `window`. It may give some that the filter will not match.
  std::vector<JobCandidate> (*candidates)(Engine& engine, const JobFilter& filter, TimeRange window);
  std::vector<Placement> (*placements)(Engine& engine, const JobCandidate& candidate);
};

// What flopwatch itself has told an engine of a job.
std::vector<Placement> written_placements(Engine& engine, const JobCandidate& candidate);
std::vector<Placement> written_and_scraped_placements(Engine& engine, const JobCandidate& candidate);

extern const JobFinder kWrittenJobs, kScrapedJobs, kSlurmJobs, kPodJobs;

}  // namespace fw
