#include "features/usage/rules/device_matcher.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/cost/gres.h"
#include "core/hardware/gpu_model.h"

namespace fw {

const std::vector<Grant>& DeviceMatcher::grants_in(std::string_view tres) {
  // Cores and memory differ from job to job, and what lies between them seldom does.
  tres.remove_prefix(std::min(tres.find("gres/"), tres.size()));
  tres = tres.substr(0, tres.find(',', tres.rfind("gres/")));
  const Names::Id id = gres_texts_.id_of(tres);
  if (id >= grants_.size()) grants_.resize(id + 1);
  std::vector<Grant>& grants = grants_[id];
  if (!grants.empty()) return grants;
  for (const AllocatedGpus& gpus : allocated_gpus(tres, tariff_))
    grants.push_back({names_.id_of(gpus.type), gpus.devices, gpus.share, gpus.is_shared});
  if (grants.empty()) grants.emplace_back();
  return grants;
}

Names::Id DeviceMatcher::model_named(Names::Id name) {
  const auto [known, is_new] = models_.try_emplace(name);
  if (is_new) known->second = names_.id_of(gpu_model(names_[name]));
  return known->second;
}

std::size_t DeviceMatcher::grant_of(const RecordedUse& use, const std::vector<Grant>& grants) {
  if (grants.size() == 1) return 0;
  const auto likeness = [&](const Grant& grant) {
    const Names::Id model = model_named(grant.type);
    return std::tuple(model == model_named(use.device) || model == 0, grant.share == use.share, model != 0);
  };
  return std::max_element(grants.begin(), grants.end(),
                          [&](const Grant& a, const Grant& b) { return likeness(a) < likeness(b); }) -
         grants.begin();
}

void DeviceMatcher::add_portion(const Grant& grant, const RecordedUse& use, double part) {
  Portion& portion = portions_.emplace_back(Portion{grant, &use});
  portion.devices *= part;
  // Accounting may not know that a GPU is a slice, nor the driver of which profile.
  if (grant.share == 1.0 || (use.share && use.share != 1.0)) portion.share = use.share;
  // A recorded share is that of each card, and shards may lie on several.
  if (grant.is_shared && use.share && use.share != 1.0)
    portion.devices = std::max(1.0, std::round(use.gpu.held / std::max(1.0, to_seconds(use.time.length()))));
  if (grant.is_shared && !use.share) portion.share = grant.share;
  if (grant.type == 0 || use.device == 0) return;
  const Names::Id model = model_named(use.device);
  std::optional<Names::Id>& known = recorded_as_.try_emplace(grant.type, model).first->second;
  if (known != model) known.reset();
}

const std::vector<Portion>& DeviceMatcher::match(const std::vector<Grant>& grants,
                                                 std::span<RecordedUse* const> uses, TimeRange time) {
  portions_.clear();
  for (std::size_t i = 0; i < grants.size(); ++i) {
    const auto weight = [&](const RecordedUse* use) {
      return grant_of(*use, grants) != i ? 0 : uses.size() == 1 ? 1 : use->during(time).held;
    };
    double all = 0;
    for (const RecordedUse* use : uses) all += weight(use);
    if (all == 0) portions_.push_back({grants[i]});
    for (const RecordedUse* use : uses) {
      if (const double own = weight(use); own > 0) add_portion(grants[i], *use, own / all);
    }
  }
  return portions_;
}

Names::Id DeviceMatcher::model_of(Names::Id device, Names::Id gres_type) {
  if (device != 0) return model_named(device);
  const auto recorded = recorded_as_.find(gres_type);
  return recorded != recorded_as_.end() && recorded->second ? *recorded->second : model_named(gres_type);
}

}  // namespace fw
