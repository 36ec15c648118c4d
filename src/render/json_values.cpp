#include "render/json_values.h"

#include <cmath>

namespace fw::json {

Json number(std::optional<double> value) {
  if (!value || std::isnan(*value)) return nullptr;
  return *value == std::floor(*value) && std::abs(*value) < 0x1p53 ? Json(static_cast<std::int64_t>(*value))
                                                                   : Json(*value);
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json label_or_null(const Labels& labels, std::string_view name) {
  return text_or_null(label_value(labels, name));
}

Json job_object(const Job& job) {
  const auto when = [&](bool known, Millis time) {
    return known && job.dated ? number(to_seconds(time)) : Json();
  };
  return {{"id", job.id},
          {"name", job.name},
          {"user", text_or_null(job.user)},
          {"state", job_state_name(job.state)},
          {"exit_code", number(job.ending.exit_code)},
          {"signal", number(job.ending.signal)},
          {"start", when(true, job.start)},
          {"end", when(job.has_ended(), job.ending.time)},
          {"duration_seconds", number(to_seconds(job.lifetime().length()))},
          {"command", text_or_null(job.command)},
          {"kind", job.kind},
          {"scheduler", text_or_null(job.scheduler)},
          {"cluster", text_or_null(job.cluster)},
          {"scheduler_id", job.scheduler_ids.empty() ? Json() : Json(job.scheduler_ids[0])},
          {"slurm_id",
           job.scheduler == "slurm" && !job.scheduler_ids.empty() ? Json(job.scheduler_ids.back()) : Json()},
          {"scheduler_state", text_or_null(job.ending.scheduler_state)},
          {"cancel_reason", text_or_null(job.ending.cancel_reason)},
          {"account", text_or_null(job.account)},
          {"partition", text_or_null(job.partition)},
          {"qos", text_or_null(job.qos)},
          {"reservation", text_or_null(job.reservation)},
          {"simulated", job.simulated},
          {"endless", job.endless}};
}

std::string document(const Json& content) {
  Json whole = {{"schema", 1}};
  whole.update(content);
  return whole.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace fw::json
