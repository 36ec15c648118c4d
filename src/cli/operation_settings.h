#pragma once

#include <functional>
#include <map>
#include <variant>

#include "cli/settings.h"

namespace fw {

// The settings of alerts, mail, health and draining, by key. Each is a place of some type, or a function that
// checks a text.
struct Bounded {
  double* value;
  double least, most;
};

using TextSetter = std::function<Result<void>(const std::string&)>;

// It takes one text, or a list of them.
using ListSetter = std::function<Result<void>(const std::vector<std::string>&)>;

using SettingTarget = std::variant<bool*, Bounded, TextSetter, ListSetter>;

std::map<std::string, SettingTarget> operation_settings(Settings& settings);

// What is wrong with them taken together.
std::vector<std::string> check_operation_settings(const Settings& settings);

}  // namespace fw
