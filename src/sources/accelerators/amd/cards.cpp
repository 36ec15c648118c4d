#include "sources/accelerators/amd/cards.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/text.h"
#include "formats/kernel/proc.h"
#include "os/files/files.h"
#include "os/files/kernel_file.h"
#include "sources/accelerators/amd/card_identity.h"

namespace fw {
namespace {

std::vector<std::string> numbered_entries(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> names = list_directory(folder).value_or({});
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(prefix) || !parse_integer(std::string_view(name).substr(prefix.size()));
  });
  std::ranges::sort(names, natural_less);
  return names;
}

std::string pci_address(const AmdCard& card) { return card.identity.inventory.pci_address; }

std::optional<AmdCard> read_card(const std::string& folder) {
  const std::string uevent = read_word_file(folder + "/uevent");
  if (text_field(uevent, "DRIVER").value_or("amdgpu") != "amdgpu" ||
      read_word_file(folder + "/vendor") != "0x1002")
    return std::nullopt;
  AmdCard card{folder, DeviceReport(vendor::kAmd, "")};
  // Spelled as ROCR_VISIBLE_DEVICES spells it.
  if (const std::string id = read_word_file(folder + "/unique_id");
      id.find_first_not_of('0') != std::string::npos)
    card.identity.labels[label::kUuid] = fmt::format("GPU-{:0>16}", id);
  card.identity.set_pci_address(text_field(uevent, "PCI_SLOT_NAME").value_or(""));
  card.hwmon = hwmon_of(folder);
  card.pci_id = split(text_field(uevent, "PCI_ID").value_or(""), ':').back();
  return card;
}

// A device cgroup or a container hides a card's device file, and not its folder in sysfs.
bool can_open(const std::string& host_root, const std::string& render_node) {
  if (!host_root.empty() && !path_exists(host_root + "/dev/dri")) return true;
  return ::access(fmt::format("{}/dev/dri/{}", host_root, render_node).c_str(), R_OK | W_OK) == 0;
}

// Programs number the cards as the compute driver does. Its files of a hidden card cannot be read.
void order_by_topology(const std::string& host_root, AmdCards& found) {
  const std::string nodes = host_root + "/sys/class/kfd/kfd/topology/nodes";
  for (const std::string& node : numbered_entries(nodes, "")) {
    const std::string properties = read_or_empty(fmt::format("{}/{}/properties", nodes, node));
    const auto field = [&](const char* name) {
      return static_cast<unsigned>(number_field(properties, name).value_or(0));
    };
    const std::string render_node = fmt::format("renderD{}", field("drm_render_minor"));
    // The function's bits number the partitions.
    const std::string slot = fmt::format("{:04x}:{:02x}:{:02x}.", field("domain"),
                                         field("location_id") >> 8 & 0xff, field("location_id") >> 3 & 0x1f);
    auto card = std::ranges::find_if(found.cards, [&](const AmdCard& one) {
      return path_exists(fmt::format("{}/drm/{}", one.folder, render_node));
    });
    if (card == found.cards.end())
      card = std::ranges::find_if(found.cards,
                                  [&](const AmdCard& one) { return pci_address(one).starts_with(slot); });
    if (card == found.cards.end()) continue;
    card->compute_ids.push_back(read_word_file(fmt::format("{}/{}/gpu_id", nodes, node)));
    if (field("simd_per_cu") > 0)
      card->compute_units = static_cast<int>(field("simd_count") / field("simd_per_cu"));
    const std::string bank = read_or_empty(fmt::format("{}/{}/mem_banks/0/properties", nodes, node));
    if (const auto bytes = number_field(bank, "size_in_bytes"))
      card->memory_bytes = card->memory_bytes.value_or(0) + *bytes;
    if (can_open(host_root, render_node)) found.runtime_order.push_back(card - found.cards.begin());
  }
}

bool uses(const std::string& process, const std::string& compute_id) {
  if (number_at(read_or_empty(fmt::format("{}/vram_{}", process, compute_id))) > 0.0) return true;
  const auto queues = list_directory(process + "/queues").value_or({});
  return std::ranges::any_of(queues, [&](const std::string& queue) {
    return read_word_file(fmt::format("{}/queues/{}/gpuid", process, queue)) == compute_id;
  });
}

}  // namespace

std::optional<double> AmdCard::energy(const AmdMetrics& metrics) const {
  const bool is_mi200 = (model && model->generation == 2) || has_two_dies("AMD GPU 1002:" + pci_id);
  const auto joules = is_mi200 ? metrics.mi200_energy : metrics.energy;
  // Firmware without the counter says 0.
  return joules > 0.0 ? joules : std::nullopt;
}

std::string hwmon_of(const std::string& folder) {
  const std::vector<std::string> names = numbered_entries(folder + "/hwmon", "hwmon");
  return folder + "/hwmon/" + (names.empty() ? "" : names.back());
}

AmdCards find_amd_cards(const std::string& host_root) {
  AmdCards found;
  const std::string drm = host_root + "/sys/class/drm";
  for (const std::string& name : numbered_entries(drm, "card")) {
    if (auto card = read_card(fmt::format("{}/{}/device", drm, name)))
      found.cards.push_back(std::move(*card));
  }
  if (found.cards.empty()) return found;
  std::ranges::stable_sort(
      found.cards, [](const AmdCard& a, const AmdCard& b) { return pci_address(a) < pci_address(b); });
  found.driver_version = read_word_file(host_root + "/sys/module/amdgpu/version");
  order_by_topology(host_root, found);
  const bool has_topology =
      std::ranges::any_of(found.cards, [](const AmdCard& card) { return !card.compute_ids.empty(); });
  for (std::size_t i = 0; i < found.cards.size(); ++i) {
    found.cards[i].identity.labels[label::kGpu] = std::to_string(i);
    identify_card(found.cards[i]);
    const auto render_nodes = numbered_entries(found.cards[i].folder + "/drm", "renderD");
    if (!has_topology && can_open(host_root, render_nodes.empty() ? "" : render_nodes[0]))
      found.runtime_order.push_back(i);
  }
  pair_dies(found.cards);
  return found;
}

std::vector<AmdCard> find_amd_boards(const std::string& host_root) {
  std::vector<AmdCard> cards = find_amd_cards(host_root).cards;
  for (AmdCard& card : cards) {
    const auto second = std::ranges::find(cards, card.other_die, &AmdCard::folder);
    if (card.is_second_die || second == cards.end()) continue;
    card.compute_ids.insert(card.compute_ids.end(), second->compute_ids.begin(), second->compute_ids.end());
    card.identity.inventory.name += ", with GPU " + label_value(second->identity.labels, label::kGpu);
  }
  std::erase_if(cards, [](const AmdCard& card) { return card.is_second_die; });
  return cards;
}

std::string amd_process_folder(const std::string& host_root) { return host_root + "/sys/class/kfd/kfd/proc"; }

std::vector<int> processes_on(const AmdCard& card, const std::string& host_root) {
  std::vector<int> pids;
  const std::string folder = amd_process_folder(host_root);
  for (const std::string& pid : numbered_entries(folder, "")) {
    const auto is_used = [&](const std::string& id) { return uses(fmt::format("{}/{}", folder, pid), id); };
    if (std::ranges::any_of(card.compute_ids, is_used)) pids.push_back(static_cast<int>(*parse_integer(pid)));
  }
  return pids;
}

}  // namespace fw
