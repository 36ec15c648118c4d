#include <cmath>

#include "analysis/findings/finding_rules.h"
#include "analysis/verdict/server_verdict.h"
#include "core/base/text.h"

namespace fw {
namespace {

Found slow_responses(const Evidence& facts) {
  const auto& server = facts.job.workload.inference;
  if (!server) return {};
  std::vector<std::string> misses;
  const auto check = [&](const char* name, const Latency& latency, double target) {
    if (latency.p99 && latency.p99->seconds > target)
      misses.push_back(fmt::format("{} {}, against a target of {}", name, describe_quantile(latency.p99),
                                   short_seconds(target)));
  };
  check("the time to the first token was", server->ttft, server->ttft_target);
  check("the time between tokens was", server->itl, server->itl_target);
  if (misses.empty()) return {};
  return Finding{"slow_responses", fmt::format("At the 99th percentile {}.", join(misses, ", and "))};
}

Found kv_cache_full(const Evidence& facts) {
  const auto& server = facts.job.workload.inference;
  if (!server || !(server->kv_cache >= facts.limits.kv_cache_full || server->preemptions > 0.0)) return {};
  return Finding{"kv_cache_full", server->preemptions > 0.0
                                      ? fmt::format("The KV cache ran out, which preempted {}.",
                                                    counted(std::llround(*server->preemptions), "request"))
                                      : fmt::format("The KV cache was {} full.", percent(*server->kv_cache))};
}

Found failed_requests(const Evidence& facts) {
  constexpr double kNoticeable = 0.01;
  const auto& server = facts.job.workload.inference;
  if (!server || !(server->failures > kNoticeable * server->requests.value_or(0))) return {};
  return Finding{"failed_requests", fmt::format("{:.0f} of {:.0f} requests failed.", *server->failures,
                                                *server->failures + server->requests.value_or(0))};
}

}  // namespace

FindingRules inference_rules() { return {slow_responses, kv_cache_full, failed_requests}; }

}  // namespace fw
