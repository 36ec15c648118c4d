#pragma once

#include <optional>
#include <vector>

#include "core/hardware/benchmark.h"
#include "core/job/event.h"

namespace fw {

// The benchmarks among them, and nccl-tests' results.
std::vector<Benchmark> benchmarks_in(const std::vector<Document>& documents);

// Where it ran: as given, else as its output says, else as its file is named ("gpu07.hpl.log" is of gpu07).
void assign_nodes(Benchmark& result, const std::vector<std::string>& given, std::string_view path);
// For an MLPerf log that does not state them.
void complete_mlperf(Benchmark& result, const std::optional<std::string>& division,
                     const std::optional<std::string>& round);

// Repeats on the same nodes become one result: their median, or for MLPerf Training the mean without the
// fastest and the slowest.
std::vector<Benchmark> merge_repeats(const std::vector<Benchmark>& results);

// Takes out each test's latest result on each node, and leaves all that came before those.
std::vector<Benchmark> take_latest(std::vector<Benchmark>& stored);

struct JudgedResult {
  Benchmark result;
  std::string status;  // "ok", "invalid", "slow", "slow_pair", "regressed" or "not_compared".
  std::optional<double> peer_median, baseline;
};

struct BlamedNode {
  std::string node, kind, name, unit, reason;
  double score = 0, usual = 0;
};

struct BaselineVerdict {
  std::vector<JudgedResult> results;
  std::vector<BlamedNode> nodes;

  bool has_fault() const;
};

// Peers are the other results, and the stored ones of other nodes. `tolerance` is a share.
BaselineVerdict judge_benchmarks(const std::vector<Benchmark>& results, const std::vector<Benchmark>& stored,
                                 double tolerance);

}  // namespace fw
