#include "formats/gpu_log/devices.h"

#include <set>

#include "core/text.h"

namespace fw {
namespace {

// Without an index, nvidia-smi's rows for several GPUs come in bursts, a burst per tick. Returns
// the bursts' usual size and the rows that start one, or size 1.
std::pair<std::size_t, std::vector<std::size_t>> find_bursts(const RowTable& table,
                                                             const std::vector<std::uint32_t>& rows) {
  constexpr std::size_t kMostGpus = 16;
  if (rows.size() < 4) return {1, {}};
  std::vector<Millis> steps;
  for (std::size_t i = 1; i < rows.size(); ++i)
    steps.push_back(table.rows[rows[i]].time - table.rows[rows[i - 1]].time);
  std::vector<Millis> sorted = steps;
  const auto high = sorted.end() - 1 - std::ssize(sorted) / 32;
  std::nth_element(sorted.begin(), high, sorted.end());
  std::vector<std::size_t> starts = {0};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] * 4 > *high) starts.push_back(i + 1);
  }
  starts.push_back(rows.size());
  std::map<std::size_t, std::size_t> bursts_of_size;
  for (std::size_t i = 1; i < starts.size(); ++i) ++bursts_of_size[starts[i] - starts[i - 1]];
  for (const auto& [size, count] : bursts_of_size) {
    // The last burst may be cut short. Few bursts of many rows are one GPU's log with pauses.
    const bool regular = count >= 2 && (count + 1) * 10 >= (starts.size() - 1) * 9;
    const auto is_quick = [&](Millis step) { return step * 4 > *high || step < kSecond / 2; };
    if (size <= kMostGpus && regular && std::all_of(steps.begin(), steps.end(), is_quick))
      return {size, starts};
  }
  return {1, {}};
}

std::vector<LoggedDevice> split_bursts(const RowTable& table, LoggedDevice device,
                                       std::vector<std::string>& notes) {
  const auto [size, starts] = table.time_form ? find_bursts(table, device.rows)
                                              : std::pair<std::size_t, std::vector<std::size_t>>{1, {}};
  if (size == 1) return {std::move(device)};
  notes.push_back(fmt::format(
      "The log has no GPU index. Its rows come {0} at a time, and were read as {0} GPUs in order.", size));
  std::vector<LoggedDevice> devices(size, {device.labels});
  for (std::size_t burst = 0; burst + 1 < starts.size(); ++burst) {
    for (std::size_t at = starts[burst]; at < starts[burst + 1]; ++at)
      devices[(at - starts[burst]) % size].rows.push_back(device.rows[at]);
  }
  return devices;
}

std::string commonest_name(const RowTable& table, const LoggedDevice& device) {
  std::map<std::uint32_t, std::size_t> rows_per_identity;
  for (const std::uint32_t row : device.rows) ++rows_per_identity[table.rows[row].identity];
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return table.identities[std::max_element(rows_per_identity.begin(), rows_per_identity.end(), fewer)->first]
      .name;
}

std::vector<LoggedDevice> group_rows(const RowTable& table) {
  std::vector<LoggedDevice> devices;
  std::map<std::vector<std::string>, std::size_t> device_by_key;
  std::vector<std::optional<std::size_t>> device_of_identity(table.identities.size());
  for (std::uint32_t row = 0; row < table.rows.size(); ++row) {
    if (table.rows[row].time == kNoTime) continue;
    auto& device = device_of_identity[table.rows[row].identity];
    if (!device) {
      const RowIdentity& identity = table.identities[table.rows[row].identity];
      const std::string& surest = !identity.uuid.empty()  ? identity.uuid
                                  : !identity.gpu.empty() ? identity.gpu
                                  : !identity.bus.empty() ? identity.bus
                                                          : identity.name;
      const auto [known, is_new] =
          device_by_key.try_emplace({identity.node, identity.gpu, surest}, devices.size());
      device = known->second;
      if (is_new) {
        Labels labels{
            {label::kNode, identity.node}, {label::kGpu, identity.gpu}, {label::kUuid, identity.uuid}};
        std::erase_if(labels, [](const auto& entry) { return entry.second.empty(); });
        devices.push_back({labels});
      }
    }
    devices[*device].rows.push_back(row);
  }
  return devices;
}

}  // namespace

std::vector<LoggedDevice> find_devices(const RowTable& table, std::vector<std::string>& notes) {
  std::set<std::string> column_gpus;
  for (const ColumnValues& column : table.columns) {
    if (!column.column.gpu.empty()) column_gpus.insert(column.column.gpu);
  }
  std::vector<LoggedDevice> devices;
  for (LoggedDevice& group : group_rows(table)) {
    const RowIdentity& identity = table.identities[table.rows[group.rows[0]].identity];
    const bool anonymous = identity.gpu.empty() && identity.uuid.empty() && identity.bus.empty();
    if (!anonymous) {
      devices.push_back(std::move(group));
    } else if (column_gpus.empty()) {
      for (LoggedDevice& device : split_bursts(table, std::move(group), notes))
        devices.push_back(std::move(device));
    } else {
      for (const std::string& gpu : column_gpus) {
        devices.push_back({group.labels, "", group.rows, gpu});
        devices.back().labels[label::kGpu] = gpu;
      }
    }
  }
  std::stable_sort(devices.begin(), devices.end(),
                   [](const auto& a, const auto& b) { return a.rows[0] < b.rows[0]; });
  std::map<std::string, int> unnumbered_per_node;
  for (LoggedDevice& device : devices) {
    device.name = commonest_name(table, device);
    if (!is_gpu(device.labels))
      device.labels[label::kGpu] =
          std::to_string(unnumbered_per_node[label_value(device.labels, label::kNode)]++);
  }
  return devices;
}

}  // namespace fw
