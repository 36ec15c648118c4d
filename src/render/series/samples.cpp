#include "render/series/samples.h"

#include <optional>

#include "render/sheet/json_values.h"

namespace fw {

std::string samples_csv(const Job& job, const SampleRun& run) {
  const auto named = [&](const char* name) { return label_value(run.labels, name); };
  const std::string before =
                        csv_cells({Verbatim(run.key), Verbatim(run.metric ? unit_name(run.metric->unit) : ""),
                                   named(label::kNode), named(label::kWorker), gpu_display_name(run.labels),
                                   named(label::kUuid), named(label::kMount), named(label::kPort), job.id,
                                   boolean(job.simulated)}),
                    after = csv_cells({named(label::kRank), named(label::kOperation), named(label::kSize)});
  std::string out;
  for (const Point& point : run.points)
    out += fmt::format("{},{},{},{}\n", to_seconds(point.time), before, point.value, after);
  return out;
}

std::string samples_json_lines(const Job& job, const SampleRun& run) {
  std::string rest =
      json::document({{"job", job.id},
                      {"simulated", job.simulated},
                      {"metric", run.key},
                      {"unit", run.metric ? json::Json(unit_name(run.metric->unit)) : json::Json()},
                      {"labels", run.labels}});
  rest.resize(rest.rfind('}'));
  std::string out;
  for (const Point& point : run.points)
    out += fmt::format("{},\"time\":{},\"value\":{}}}\n", rest, to_seconds(point.time), point.value);
  return out;
}

std::string wide_csv_header(const Job& job, const std::vector<std::string>& columns) {
  std::vector<Cell> cells = {Verbatim("time"), Verbatim("step")};
  cells.insert(cells.end(), columns.begin(), columns.end());
  return csv_cells(cells) + (job.simulated ? ",simulated\n" : "\n");
}

std::string wide_csv_row(const Job& job, const WideRow& row) {
  std::string out = fmt::format("{},{}", to_seconds(row.time), csv_number(row.step));
  for (const std::optional<double>& value : row.values) out.append(",").append(csv_number(value));
  return out + (job.simulated ? ",true\n" : "\n");
}

}  // namespace fw
