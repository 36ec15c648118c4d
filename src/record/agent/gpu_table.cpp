#include "record/agent/gpu_table.h"

#include <algorithm>

#include "core/text.h"
#include "formats/devices/device_report.h"
#include "formats/kernel/proc.h"
#include "os/access.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/kernel_file.h"

namespace fw {
namespace {

std::int64_t number_in(const Labels& labels, const char* name, std::int64_t otherwise = -1) {
  return parse_integer(label_value(labels, name)).value_or(otherwise);
}

// By the device file, as GKE names them, or by its address.
bool has_place(const Document& unit, std::string_view entry) {
  const std::string file = "nvidia" + label_value(unit.fields, "minor_number"),
                    address = normal_pci_address(entry);
  return entry == file || entry == fmt::format("{}/gi{}", file, label_value(unit.labels, label::kMig)) ||
         (!address.empty() && address == label_value(unit.fields, "pci_address"));
}

}  // namespace

GpuTable GpuTable::read(const std::string& saved, const std::string& host_root, bool is_by_bus) {
  GpuTable table(is_by_bus);
  const std::string text = read_trusted_file(saved).value_or(""),
                    driver = host_root + "/proc/driver/nvidia/gpus/";
  for (const std::string_view line : split(text, '\n')) {
    const Labels unit = Environment::parse(line).variables();
    if (!unit.empty()) table.add({document_kind::kGpu, unit, unit});
  }
  // They are listed by bus address, which is the order of NVML's indexes.
  for (const std::string& address :
       text.empty() ? list_directory(driver).value_or({}) : std::vector<std::string>()) {
    const std::string information = read_or_empty(driver + address + "/information");
    table.add({document_kind::kGpu,
               {{label::kGpu, std::to_string(table.units_.size())},
                {label::kUuid, std::string(trim(text_field(information, "GPU UUID").value_or("")))}},
               {{"minor_number", std::string(trim(text_field(information, "Device Minor").value_or("")))}}});
  }
  return table;
}

std::string GpuTable::to_text() const {
  std::string text;
  for (const Document& unit : units_) {
    Labels all = unit.labels;
    all.insert(unit.fields.begin(), unit.fields.end());
    text += replace_all(Environment(all).assignments(), "\n", " ") + "\n";
  }
  return text;
}

void GpuTable::add(const Document& unit) {
  std::erase_if(units_, [&](const Document& other) {
    return subject_identity(other.labels) == subject_identity(unit.labels);
  });
  units_.push_back(unit);
  const auto place = [&](const Document& one) {
    const std::int64_t index = number_in(one.labels, label::kGpu);
    return is_by_bus_ ? index : number_in(one.fields, "minor_number", index);
  };
  std::stable_sort(units_.begin(), units_.end(),
                   [&](const Document& a, const Document& b) { return place(a) < place(b); });
}

const Document* GpuTable::find(const Labels& labels) const {
  const auto found =
      std::find_if(units_.begin(), units_.end(), [&](const Document& unit) { return unit.labels == labels; });
  return found == units_.end() ? nullptr : &*found;
}

std::vector<const Document*> GpuTable::named(std::string_view entry) const {
  const auto number = parse_integer(entry);
  // Each slice takes a number of its own. Without slices a number stays with its card, even if another card
  // is missing.
  if (number && std::any_of(units_.begin(), units_.end(),
                            [](const Document& unit) { return unit.labels.contains(label::kMig); }))
    return *number >= 0 && *number < std::ssize(units_) ? std::vector{&units_[*number]}
                                                        : std::vector<const Document*>();
  std::vector<const Document*> found;
  for (const Document& unit : units_) {
    const std::int64_t index = number_in(unit.labels, label::kGpu);
    const std::string uuid = label_value(unit.labels, label::kUuid);
    if (number
            ? *number == (is_by_bus_ ? index : number_in(unit.fields, "minor_number", index))
            : entry == uuid || has_place(unit, entry) || entry == label_value(unit.fields, "mig_uuid") ||
                  entry.starts_with(fmt::format("MIG-{}/{}/", uuid, label_value(unit.labels, label::kMig))))
      found.push_back(&unit);
  }
  // The graphics built into a processor can have the same number as an accelerator.
  if (number && found.size() > 1) found.resize(1);
  return found;
}

std::vector<GpuTable::Grant> GpuTable::resolve(std::string_view list,
                                               std::vector<std::string>& unknown) const {
  std::vector<Grant> grants;
  for (const std::string_view item : split(list, ',')) {
    const std::size_t equals = std::min(item.find('='), item.size());
    if (equals == 0) continue;
    const auto units = named(item.substr(0, equals));
    if (units.empty()) unknown.emplace_back(item.substr(0, equals));
    for (const Document* unit : units)
      grants.push_back({*unit, equals < item.size() ? parse_number(item.substr(equals + 1)) : std::nullopt});
  }
  return grants;
}

}  // namespace fw
