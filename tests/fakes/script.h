#pragma once

#include <string>
#include <vector>

// The fake driver's script: the file named by FAKE_NVML_SCRIPT, of lines such as "1.power=650".
// It is read again for each call and later lines win, so a test's job can change the scene by
// appending to it. A key without a device in front applies to every device.
namespace fake {

class Script {
 public:
  explicit Script(std::string device = "");

  std::string text(const std::string& key, const std::string& fallback = "") const;
  double number(const std::string& key, double fallback = 0) const;
  std::vector<unsigned> list(const std::string& key) const;

  // What "fail.FUNCTION" or "fail" asks for: a status code. With "hang" or "crash" it does not return.
  int outcome(const std::string& function) const;

 private:
  std::string device_;
  std::vector<std::string> lines_;
};

}  // namespace fake
