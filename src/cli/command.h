#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/result.h"

namespace fw {

struct Context;
struct Settings;

struct Option {
  std::string names;  // "-m,--metric"; the last is the one to ask for.
  std::string value;  // What its value is called in the help. Empty for a switch.
  std::string help;
  bool value_is_optional = false;
  std::string heading;  // In the help, where it is not among the plain options.
};

struct Operands {
  std::string name;  // Empty when the command takes none.
  std::string help;
  int fewest = 0;
  int most = 0;
  bool is_a_command = false;  // The first one ends our own options.
};
inline constexpr int kAnyNumber = 1 << 20;

// What a mistake in the settings does to a command.
enum class BadSettings { kStop, kWarn, kHandled };

struct Command {
  std::string name;
  std::string summary;
  Operands operands;
  std::vector<Option> options;
  std::string examples;
  // The second form only picks the command's own settings, and passes them on.
  std::variant<Result<void> (*)(Context&), Result<void> (*)(Context&, const Settings&)> run;
  BadSettings bad_settings = BadSettings::kStop;
  std::string csv_refusal;  // For a command whose answer has no CSV.
  std::string group;        // Its heading in the help. `all_commands` sets it.
};

// What was typed.
struct Arguments {
  const Command* command = nullptr;
  std::map<std::string, std::vector<std::string>> options;
  std::vector<std::string> operands;

  bool has(const std::string& option) const { return options.contains(option); }
  // The last value given, or nothing.
  std::string text(const std::string& option) const;
  // Every value given, split at commas.
  std::vector<std::string> list(const std::string& option) const;
};

std::vector<Option> operator+(std::vector<Option> some, const std::vector<Option>& more);

Command run_command();
Command import_command();
Command report_command();
Command get_command();
Command list_command();
Command catalogue_command();
Command attach_command();
Command export_command();
Command prune_command();
Command summary_command();
Command top_command();
Command compare_command();
Command stacks_command();
Command guide_command();
Command doctor_command();
Command mfu_command();
Command plot_command();
Command serve_command();
Command link_command();
Command agent_command();
Command slurm_command();
Command jobstats_command();
Command alerts_command();
Command health_command();
Command suspects_command();
Command baseline_command();
Command usage_command();
Command digest_command();
Command idle_command();
Command power_command();

}  // namespace fw
