#include "formats/gpu_log/devices.h"

#include <set>

#include "core/base/text.h"
#include "formats/gpu_log/unindexed.h"

namespace fw {
namespace {

std::string commonest_name(const RowTable& table, const LoggedDevice& device) {
  std::map<std::uint32_t, std::size_t> rows_per_identity;
  for (const std::uint32_t row : device.rows) ++rows_per_identity[table.rows[row].identity];
  const auto fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
  return table.identities[std::ranges::max_element(rows_per_identity, fewer)->first].name;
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
                                                          : identity.bus;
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

std::vector<LoggedDevice> find_devices(RowTable& table, std::vector<std::string>& notes) {
  std::set<std::string, bool (*)(std::string_view, std::string_view)> column_gpus(natural_less);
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
      for (RowNumbers& rows : deal_to_gpus(table, group.rows, notes))
        devices.push_back({group.labels, "", std::move(rows)});
    } else {
      for (const std::string& gpu : column_gpus) {
        devices.push_back({group.labels, "", group.rows, gpu});
        devices.back().labels[label::kGpu] = gpu;
      }
    }
  }
  std::ranges::stable_sort(devices, [](const auto& a, const auto& b) { return a.rows[0] < b.rows[0]; });
  std::map<std::string, int> unnumbered_per_node;
  for (LoggedDevice& device : devices) {
    const auto named = table.gpu_names.find(device.column_gpu);
    device.name = named != table.gpu_names.end() ? named->second : commonest_name(table, device);
    if (!is_gpu(device.labels))
      device.labels[label::kGpu] =
          std::to_string(unnumbered_per_node[label_value(device.labels, label::kNode)]++);
  }
  return devices;
}

}  // namespace fw
