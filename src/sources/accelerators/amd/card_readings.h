#pragma once

#include <map>
#include <string>

#include "formats/amd/gpu_metrics.h"
#include "formats/devices/device_report.h"
#include "os/kernel_file.h"
#include "sources/source.h"

namespace fw {

// One card's files in sysfs. Any of them may be missing.
class AmdCardReadings {
 public:
  explicit AmdCardReadings(std::string folder);

  DeviceReport activity(Millis time);
  // Error counters, which change seldom and can cost the firmware a call.
  DeviceReport health();

 private:
  std::string_view text(const std::string& name);
  std::optional<double> number(const std::string& name, double scale = 1);
  std::optional<double> temperature(const std::string& sensor);
  void add_throttling(DeviceReport& report);
  std::optional<double> memory_errors(std::string_view kind);

  std::string folder_, hwmon_;
  std::map<std::string, KernelFile> files_;
  std::map<std::string, std::string> temperature_files_;  // By the sensor's label.
  AmdMetrics metrics_;
  RateMeter xgmi_read_, xgmi_written_;
  ShareMeter power_limited_, socket_hot_, memory_hot_;
};

}  // namespace fw
