#pragma once

#include <optional>
#include <string>

#include "core/base/time.h"
#include "core/metrics/labels.h"
#include "os/net/http_client.h"

namespace fw {

// A time-series engine with Prometheus' interfaces.
struct EngineOptions {
  std::optional<Url> url;        // Before /api/v1/query. Set when the engine is the store.
  std::optional<Url> write_url;  // The whole address for remote write.
  std::string token, token_file, ca_file;
  std::string tenant, tenant_header = "X-Scope-OrgID";
  Labels labels;  // Added to all that is written, and required of all that is read.
  Millis history = 30 * kDay;
  Millis time_limit = kMinute;
  double most_samples = 2e6;  // A report that would need more reads statistics instead.
  double largest_spool = 1 << 30;
  bool sends_arguments = false;  // Otherwise a command goes as its program and script.
  std::string cache_folder, spool_folder;

  // All that decides which series are read.
  std::string identity() const;
  // What the engine is told of a job's command.
  std::string shared_command(const std::string& command) const;
  // For one request. The token's file is read each time, since tokens are replaced.
  Result<HttpOptions> request() const;
};

// What a store's address starts with.
inline constexpr std::string_view kEngineScheme = "prometheus+";

// `path` after that of `base`.
Url below(Url base, std::string_view path);

}  // namespace fw
