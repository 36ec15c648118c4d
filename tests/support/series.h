#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "formats/gpu_log/gpu_log.h"

namespace fw {

inline std::ostream& operator<<(std::ostream& out, const Point& point) {
  return out << point.time << "ms=" << point.value << " (every " << point.interval << ")";
}

namespace test {

using Values = std::vector<double>;

// The first is at `start` + `interval`.
Points every(Millis interval, const Values& values, Millis start = 0);
Values values_of(PointSpan points);

// A stretch of constant readings, by key.
struct Plateau {
  int seconds;
  std::map<std::string, double> readings;
};
// Sampled each second, from time 0.
Subject subject_of(const std::vector<Plateau>& plateaus, Labels labels = {{"gpu", "0"}});

// Fed in pieces of `chunk` bytes.
Result<GpuLog> read_log(std::string_view bytes, const LogOptions& options = {}, std::size_t chunk = 65536);
Points points_of(const GpuLog& log, std::string_view key, std::string_view gpu = "0");

}  // namespace test
}  // namespace fw
