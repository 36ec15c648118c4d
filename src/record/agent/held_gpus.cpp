#include "record/agent/held_gpus.h"

#include <algorithm>
#include <utility>
#include "core/hardware/gpu_info.h"

namespace fw {
namespace {

using Grant = GpuTable::Grant;

GpuInfo described(GpuInfo unit, Attribution attribution, const std::string& share) {
  unit.attribution = attribution;
  if (!share.empty()) unit.share = share;
  return unit;
}

bool has(const std::vector<Grant>& grants, const Labels& gpu) {
  return std::ranges::any_of(grants, [&](const Grant& grant) { return grant.unit.labels == gpu; });
}

}  // namespace

void HeldGpus::give(const std::vector<Grant>& grants) {
  std::erase_if(named_, [&](const Grant& old) { return has(grants, old.unit.labels); });
  named_.insert(named_.end(), grants.begin(), grants.end());
}

void HeldGpus::give_by_number(std::vector<Grant> grants, std::string doubt) {
  // The node shows none while its driver is away.
  if (grants.empty()) return;
  numbered_ = std::move(grants);
  doubt_ = std::move(doubt);
}

bool HeldGpus::see_process_on(const GpuInfo& unit) {
  if (std::ranges::count(in_use_, unit.labels, &GpuInfo::labels) > 0) return false;
  in_use_.push_back(unit);
  return true;
}

// A process on a GPU that the job was not given shows that a number was misread, or not obeyed. That GPU then
// takes the place of one on which none was seen, and the others like it are in doubt.
std::vector<GpuInfo> HeldGpus::attributed() const {
  std::vector<GpuInfo> all, strays = in_use_;
  std::erase_if(strays,
                [&](const GpuInfo& unit) { return has(named_, unit.labels) || has(numbered_, unit.labels); });
  const std::string doubt = doubt_.empty() && !strays.empty()
                                ? "the job runs on a GPU that Slurm's settings do not give it"
                                : doubt_;
  auto stray = strays.begin();
  for (const auto& [unit, share] : numbered_) {
    if (has(named_, unit.labels)) continue;
    if (doubt.empty() || std::ranges::count(in_use_, unit.labels, &GpuInfo::labels) > 0) {
      all.push_back(described(unit, doubt_.empty() ? Attribution::kAllocated : Attribution::kProcess, share));
    } else if (stray != strays.end()) {
      all.push_back(described(*stray++, Attribution::kProcess, share));
    } else {
      all.push_back(described(unit, Attribution::kGuessed, share));
      all.back().doubt = doubt;
    }
  }
  for (const auto& [unit, share] : named_) all.push_back(described(unit, Attribution::kAllocated, share));
  for (; stray != strays.end(); ++stray) all.push_back(described(*stray, Attribution::kProcess, ""));
  return all;
}

std::map<Labels, std::string> HeldGpus::shares() const {
  std::map<Labels, std::string> parts;
  for (const auto& [labels, gpu] : written_) {
    if (!gpu.share.empty()) parts[labels] = gpu.share;
  }
  return parts;
}

std::vector<GpuInfo> HeldGpus::take_changes() {
  std::vector<GpuInfo> changes;
  auto before = std::exchange(written_, {});
  all_.clear();
  certain_.clear();
  for (const GpuInfo& gpu : attributed()) {
    if (!written_.emplace(gpu.labels, gpu).second) continue;
    const auto old = before.extract(gpu.labels);
    if (!old || old.mapped() != gpu) changes.push_back(gpu);
    all_.push_back(gpu.labels);
    if (!gpu.is_guessed()) certain_.push_back(gpu.labels);
  }
  for (auto& [labels, gpu] : before)
    changes.push_back(described(std::move(gpu), Attribution::kWithdrawn, ""));
  return changes;
}

}  // namespace fw
