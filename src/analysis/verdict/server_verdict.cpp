#include "analysis/verdict/server_verdict.h"

#include <cmath>

#include "core/base/text.h"

namespace fw {
namespace {

std::vector<std::string> evidence_of(const Inference& server) {
  constexpr double kMuch = 0.5;
  std::vector<std::string> evidence;
  const bool has_ttft = server.ttft.mean.has_value();
  if (const Latency& wait = has_ttft ? server.ttft : server.request; wait.mean) {
    evidence.push_back(fmt::format(
        "{} took {} on average{}.", has_ttft ? "The first token" : "A request", short_seconds(*wait.mean),
        wait.p99 ? fmt::format(", and {} at the 99th percentile", describe_quantile(wait.p99)) : ""));
    if (server.queue.mean > kMuch * *wait.mean && server.queue.mean <= wait.mean)
      evidence.back() += fmt::format(" The queue was {} of that.", percent(*server.queue.mean / *wait.mean));
  }
  if (server.kv_cache)
    evidence.push_back(fmt::format("The KV cache was {} full.", percent(*server.kv_cache)));
  return evidence;
}

}  // namespace

std::string describe_quantile(const std::optional<Quantile>& quantile) {
  return quantile ? (quantile->is_lower_bound ? "> " : "") + short_seconds(quantile->seconds) : "";
}

Verdict judge_server(const Inference& server, bool is_snapshot, const Thresholds& limits) {
  if (server.queued_share >= limits.queued_share) {
    const bool lacks_cache = server.kv_cache >= limits.kv_cache_full || server.preemptions > 0.0;
    return {
        "overloaded",
        is_snapshot ? fmt::format("Overloaded: {} waited in the queue.",
                                  counted(std::llround(*server.most_waiting), "request"))
                    : fmt::format("Overloaded: requests queued for {} of the time, up to {:.0f} at once.",
                                  percent(*server.queued_share), *server.most_waiting),
        evidence_of(server),
        {lacks_cache
             ? "The KV cache is the limit. Make room for it, or add replicas."
             : "Add replicas, or raise the limit on requests in a batch if the time between tokens allows."}};
  }
  if (!server.queued_share || server.kv_cache >= limits.kv_cache_full / 2)
    return {"serving",
            server.queued_share ? "Serving: the server was well used, and kept up."
                                : "Serving: the server does not report the length of its queue.",
            evidence_of(server)};
  return {"light",
          fmt::format("Light load: the queue was empty{}.", is_snapshot                 ? " at that moment"
                                                            : server.queued_share > 0.0 ? " most of the time"
                                                                                        : ""),
          evidence_of(server),
          {"If this load is usual, the server has room for more."}};
}

}  // namespace fw
