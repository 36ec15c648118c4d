#include "analysis/health/baselines.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "analysis/series/statistics.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/job/document.h"
#include "core/workload/collective.h"

namespace fw {
namespace {

constexpr std::size_t kFewestPeers = 3;

// Pairs differ by their place in the network, so only a wide gap marks one.
constexpr double kSlowPair = 0.3;

std::string test_of(const Benchmark& result) {
  return fmt::format("{}\n{}\n{}\n{}", result.kind, result.name, result.unit, result.nodes.size());
}

double shortfall(const Benchmark& result, double score, double usual) {
  return result.less_is_better() ? 1 - usual / score : 1 - score / usual;
}

Benchmark from_collective(const Collective& test) {
  // The average depends on the sizes that were swept.
  return {.kind = "nccl",
          .name = fmt::format("{}, {} ranks, {} sizes to {}", test.operation, test.ranks.value_or(0),
                              *test.rows, byte_size(test.size.value_or(0))),
          .unit = "bytes/s",
          .score = test.average_bus_bandwidth,
          .is_valid = test.failure.empty(),
          .reason = test.failure,
          .nodes = test.hosts};
}

Benchmark merged(const std::vector<const Benchmark*>& runs) {
  std::vector<double> scores;
  const Benchmark* sound = runs[0];
  for (const Benchmark* run : runs) {
    if (!run->is_usable()) continue;
    scores.push_back(*run->score);
    sound = run;
  }
  Benchmark result = *sound;
  if (runs.size() == 1) return result;
  result.figures.runs = runs.size();
  const std::size_t failed = runs.size() - scores.size();
  const bool drops_extremes = result.kind == "mlperf_training" && runs.size() >= 3;
  if (failed > (drops_extremes ? 1 : 0)) {
    result.is_valid = false;
    result.reason = fmt::format("{} of {} runs were not valid", failed, runs.size());
  }
  result.score = median(scores);
  if (!drops_extremes || failed > 1) return result;
  // A run that failed counts as the slowest.
  std::sort(scores.begin(), scores.end());
  result.score = std::accumulate(scores.begin() + 1, scores.end() - (failed == 0 ? 1 : 0), 0.0) /
                 static_cast<double>(runs.size() - 2);
  return result;
}

using Scores = std::map<std::vector<std::string>, double>;  // By nodes.

std::optional<double> median_of(const Scores& scores) {
  std::vector<double> values;
  values.reserve(scores.size());
  for (const auto& [nodes, score] : scores) values.push_back(score);
  return values.size() >= kFewestPeers ? median(std::move(values)) : std::nullopt;
}

void blame_by_pairs(const Benchmark& test, const Scores& pairs, double tolerance,
                    std::vector<BlamedNode>& blamed) {
  std::map<std::string, std::vector<double>> by_node;
  for (const auto& [nodes, score] : pairs) {
    for (const std::string& node : nodes) by_node[node].push_back(score);
  }
  const auto usual = median_of(pairs);
  for (const auto& [node, scores] : by_node) {
    const double own = *median(scores);
    if (usual && scores.size() >= kFewestPeers && shortfall(test, own, *usual) > tolerance)
      blamed.push_back({node, test.kind, test.name, test.unit,
                        fmt::format("its median over {} pairs is {} under that of all pairs", scores.size(),
                                    percent(shortfall(test, own, *usual))),
                        own, *usual});
  }
}

void judge(JudgedResult& judged, double tolerance, std::vector<BlamedNode>& blamed) {
  const Benchmark& result = judged.result;
  const bool is_pair = result.nodes.size() == 2;
  const auto falls_short = [&](std::optional<double> usual, double by) {
    return usual && shortfall(result, *result.score, *usual) > by;
  };
  const bool is_slow = falls_short(judged.peer_median, is_pair ? std::max(kSlowPair, tolerance) : tolerance);
  const bool has_regressed = falls_short(judged.baseline, tolerance);
  judged.status = is_slow                                 ? (is_pair ? "slow_pair" : "slow")
                  : has_regressed                         ? "regressed"
                  : judged.peer_median || judged.baseline ? "ok"
                                                          : "not_compared";
  if (result.nodes.size() != 1 || !(is_slow || has_regressed)) return;
  const double usual = is_slow ? *judged.peer_median : *judged.baseline;
  blamed.push_back({result.nodes[0], result.kind, result.name, result.unit,
                    fmt::format("{} under {}", percent(shortfall(result, *result.score, usual)),
                                is_slow ? "the median of its peers" : "its baseline"),
                    *result.score, usual});
}

}  // namespace

std::vector<Benchmark> benchmarks_in(const std::vector<Document>& documents) {
  std::vector<Benchmark> results;
  for (const Document& document : documents) {
    if (auto result = read_as<Benchmark>(document)) results.push_back(std::move(*result));
    if (const auto test = read_as<Collective>(document); test && test->rows)
      results.push_back(from_collective(*test));
  }
  return results;
}

void assign_nodes(Benchmark& result, const std::vector<std::string>& given, std::string_view path) {
  const std::string_view name = base_name(path);
  if (!given.empty()) result.nodes = given;
  // MLPerf's files are runs of one system.
  if (result.nodes.empty() && path != "-" && !result.kind.starts_with("mlperf"))
    result.nodes.emplace_back(name.substr(0, name.find('.', 1)));
}

void complete_mlperf(Benchmark& result, const std::optional<std::string>& division,
                     const std::optional<std::string>& round) {
  for (const auto& [stated, given] :
       {std::pair(&result.figures.division, &division), {&result.figures.version, &round}}) {
    if (!result.kind.starts_with("mlperf") || !*given || !stated->value_or("").empty()) continue;
    *stated = *given;
    result.name += (result.name.empty() ? "" : " ") + **given;
  }
}

std::vector<Benchmark> merge_repeats(const std::vector<Benchmark>& results) {
  std::map<std::pair<std::string, std::vector<std::string>>, std::vector<const Benchmark*>> runs;
  for (const Benchmark& result : results) runs[{test_of(result), result.nodes}].push_back(&result);
  std::vector<Benchmark> all;
  all.reserve(runs.size());
  for (const auto& [test, repeats] : runs) all.push_back(merged(repeats));
  return all;
}

bool BaselineVerdict::has_fault() const {
  return !nodes.empty() || std::any_of(results.begin(), results.end(), [](const JudgedResult& one) {
    return !is_one_of(one.status, {"ok", "not_compared"});
  });
}

BaselineVerdict judge_benchmarks(const std::vector<Benchmark>& results, const std::vector<Benchmark>& stored,
                                 double tolerance) {
  std::map<std::string, Scores> baselines, peers, pairs;
  for (const Benchmark& result : stored) baselines[test_of(result)][result.nodes] = result.score.value_or(0);
  peers = baselines;
  for (const Benchmark& result : results) {
    if (result.is_usable()) peers[test_of(result)][result.nodes] = *result.score;
    if (result.is_usable() && result.nodes.size() == 2) pairs[test_of(result)][result.nodes] = *result.score;
  }
  std::map<std::string, std::optional<double>> medians;
  for (const auto& [test, scores] : peers) medians[test] = median_of(scores);
  BaselineVerdict verdict;
  for (const Benchmark& result : results) {
    JudgedResult& judged = verdict.results.emplace_back(JudgedResult{result, "invalid"});
    if (!result.is_usable()) continue;
    const std::string test = test_of(result);
    judged.peer_median = medians[test];
    if (baselines[test].contains(result.nodes)) judged.baseline = baselines[test][result.nodes];
    judge(judged, tolerance, verdict.nodes);
    if (const auto sweep = pairs.extract(test))
      blame_by_pairs(result, sweep.mapped(), tolerance, verdict.nodes);
  }
  return verdict;
}

std::vector<Benchmark> take_latest(std::vector<Benchmark>& stored) {
  std::map<std::string, std::size_t> latest;
  for (std::size_t i = 0; i < stored.size(); ++i)
    latest[join({stored[i].kind, stored[i].name, stored[i].unit, join(stored[i].nodes, ",")}, "\n")] = i;
  std::vector<Benchmark> taken;
  taken.reserve(latest.size());
  for (const auto& [test, index] : latest) taken.push_back(std::exchange(stored[index], {}));
  std::erase_if(stored, [](const Benchmark& one) { return one.kind.empty(); });
  return taken;
}

}  // namespace fw
