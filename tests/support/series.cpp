#include "support/series.h"

#include "core/metrics/catalogue.h"
#include "formats/logs/file_reader.h"

namespace fw::test {

Points every(Millis interval, const Values& values, Millis start) {
  Points points;
  for (const double value : values) points.push_back({start += interval, value, interval});
  return points;
}

Values values_of(PointSpan points) {
  Values values;
  for (const Point& point : points) values.push_back(point.value);
  return values;
}

Subject subject_of(const std::vector<Plateau>& plateaus, Labels labels) {
  std::map<std::string, Points> by_key;
  Millis start = 0;
  for (const Plateau& plateau : plateaus) {
    for (const auto& [key, value] : plateau.readings) {
      for (const Point& point : every(kSecond, Values(plateau.seconds, value), start))
        by_key[key].push_back(point);
    }
    start += plateau.seconds * kSecond;
  }
  Subject subject{std::move(labels)};
  for (auto& [key, points] : by_key)
    subject.series.push_back({{key, find_metric(key)->kind, 0, subject.labels}, std::move(points)});
  return subject;
}

Result<GpuLog> read_log(std::string_view bytes, const LogOptions& options, std::size_t chunk) {
  const auto choices = ColumnChoices::parse(options.columns);
  if (!choices) return choices.error();
  FileReader reader(options, *choices, "log");
  for (std::size_t at = 0; at < bytes.size(); at += chunk) {
    if (auto fed = reader.feed(bytes.substr(at, chunk)); !fed) return fed.error();
  }
  return reader.finish();
}

Points points_of(const GpuLog& log, std::string_view key, std::string_view gpu) {
  for (const Series& series : log.series) {
    if (series.info.key == key && label_value(series.info.labels, label::kGpu) == gpu) return series.points;
  }
  return {};
}

}  // namespace fw::test
