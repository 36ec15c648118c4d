#include "fakes/script.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace fake {

Script::Script(std::string device) : device_(std::move(device)) {
  const char* path = std::getenv("FAKE_NVML_SCRIPT");
  std::ifstream file(path ? path : "");
  for (std::string line; std::getline(file, line);) lines_.push_back(line);
}

std::string Script::text(const std::string& key, const std::string& fallback) const {
  std::string value = fallback;
  for (const std::string& line : lines_) {
    const std::size_t equals = line.find('=');
    const std::string name = line.substr(0, equals);
    if (name == key || name == device_ + "." + key) value = line.substr(equals + 1);
  }
  return value;
}

double Script::number(const std::string& key, double fallback) const {
  const std::string value = text(key);
  return value.empty() ? fallback : std::strtod(value.c_str(), nullptr);
}

std::vector<unsigned> Script::list(const std::string& key) const {
  std::istringstream items(text(key));
  std::vector<unsigned> values;
  for (unsigned value = 0; items >> value;) values.push_back(value);
  return values;
}

int Script::outcome(const std::string& function) const {
  const std::string fault = text("fail." + function, device_.empty() ? "" : text("fail"));
  while (fault == "hang") pause();
  if (fault == "crash") std::abort();
  return std::atoi(fault.c_str());
}

}  // namespace fake
