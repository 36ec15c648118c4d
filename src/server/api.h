#pragma once

#include "features/health/cluster_health.h"
#include "features/now/cluster_now.h"
#include "features/usage/usage.h"
#include "server/answer_cache.h"
#include "server/fair_use.h"
#include "server/job_index.h"
#include "server/served_command.h"

namespace fw {

// Answers about the whole cluster.
struct ClusterAnswers {
  std::function<Result<ClusterHealth>()> health;
  std::function<Result<Usage>(const RangeRequest&, const UsageRequest&)> usage;
  std::function<Result<ClusterNow>()> now;
  RunCommand command;
};

// The routes under /api/v1, as docs/openapi.json describes them. Any thread may use it.
class Api {
 public:
  Api(OpenStore open_store, ClusterAnswers cluster, const Rules& rules, const ServeOptions& options);

  // `path` is what follows /api/v1/.
  HttpReply answer(std::string_view path, const HttpRequest& request, const Viewer& viewer);

  class Call;

 private:
  OpenStore open_store_;
  ClusterAnswers cluster_;
  const Rules& rules_;
  JobIndex index_;
  AnswerCache cache_;
  Allowances allowances_;
};

}  // namespace fw
