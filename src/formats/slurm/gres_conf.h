#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fw {

// "gpu:a100:4".
struct GresCount {
  std::string name, type;
  std::int64_t count = 0;
};

// A line of gres.conf.
struct GresRecord {
  std::string name, type;
  std::vector<std::string> files;  // One for each device. Of MultipleFiles, the most telling.
  std::optional<std::int64_t> count;
};

// What gres.conf says of one node.
struct GresConf {
  std::string autodetect;  // In lower case. Empty where it is off.
  std::vector<GresRecord> records;
};

// A file of Slurm's settings, without comments and blank lines, and with continued lines joined.
std::vector<std::string> slurm_conf_lines(std::string_view text);
// The file that the line includes. Empty for any other line.
std::string included_file(std::string_view line);

// These take lines among which the included ones stand.
GresConf parse_gres_conf(const std::vector<std::string>& lines, std::string_view node);
// The node's Gres= in slurm.conf. Nothing if the node is not there.
std::optional<std::vector<GresCount>> gres_of_node(const std::vector<std::string>& lines,
                                                   std::string_view node);
// Of the last line that starts with `key`, which is in lower case.
std::string slurm_conf_value(const std::vector<std::string>& lines, std::string_view key);

// "gpu:a100:4(S:0-1),shard:16".
std::vector<GresCount> parse_gres_counts(std::string_view list);

}  // namespace fw
