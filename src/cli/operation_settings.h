#pragma once

#include <functional>
#include <map>
#include <variant>

#include "cli/settings.h"

namespace fw {

// The settings of alerts, mail, health, draining and usage, by key. Each is a place of some type, or a
// function that checks a text.
struct Bounded {
  std::variant<double*, std::optional<double>*> value;
  double least, most;
};

using TextSetter = std::function<Result<void>(const std::string&)>;

// It takes one text, or a list of them.
using ListSetter = std::function<Result<void>(const std::vector<std::string>&)>;

using SettingTarget = std::variant<bool*, Bounded, TextSetter, ListSetter>;

std::map<std::string, SettingTarget> operation_settings(Settings& settings);

// Adds the entry for a key such as prices.models.H100, whose last part is a name.
std::optional<SettingTarget> named_setting(const std::string& key, Settings& settings);
// What is wrong with them taken together.
std::vector<std::string> check_operation_settings(const Settings& settings);

}  // namespace fw
