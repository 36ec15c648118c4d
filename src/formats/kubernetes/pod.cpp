#include "formats/kubernetes/pod.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "formats/text/timestamp.h"

namespace fw {
namespace {

using Json = nlohmann::json;

// Null where there is no such member, whatever the types on the way.
const Json& at(const Json& json, std::initializer_list<const char*> path) {
  static const Json nothing;
  const Json* here = &json;
  for (const char* key : path) {
    const auto found = here->find(key);
    if (found == here->end()) return nothing;
    here = &*found;
  }
  return *here;
}

std::string text(const Json& json, std::initializer_list<const char*> path) {
  const Json& value = at(json, path);
  return value.is_string() ? value.get<std::string>() : "";
}

std::int64_t integer(const Json& json, const char* key) {
  return at(json, {key}).is_number_integer() ? at(json, {key}).get<std::int64_t>() : 0;
}

Json parse(std::string_view json) {
  constexpr int kBeyondKnownFields = 100;
  return Json::parse(
      json,
      [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth < kBeyondKnownFields; },
      false);
}

// One container without a limit leaves the pod without one.
std::optional<double> total(const Json& spec, const std::vector<const Json*>& containers, const char* bound,
                            const char* resource) {
  if (const auto whole = parse_quantity(text(spec, {"resources", bound, resource}))) return whole;
  std::optional<double> sum;
  for (const Json* container : containers) {
    const auto amount = parse_quantity(text(*container, {"resources", bound, resource}));
    if (!amount && std::string_view(bound) == "limits") return std::nullopt;
    if (amount) sum = sum.value_or(0) + *amount;
  }
  return sum > 0.0 ? sum : std::nullopt;
}

void read_spec(const Json& spec, Pod& pod) {
  std::vector<const Json*> containers;
  for (const Json& container : at(spec, {"containers"})) containers.push_back(&container);
  for (const Json& container : at(spec, {"initContainers"})) {
    if (text(container, {"restartPolicy"}) == "Always") containers.push_back(&container);
  }
  pod.cpu_request = total(spec, containers, "requests", "cpu");
  pod.cpu_limit = total(spec, containers, "limits", "cpu");
  pod.memory_request = total(spec, containers, "requests", "memory");
  pod.memory_limit = total(spec, containers, "limits", "memory");
  for (const Json* container : containers) {
    for (const auto& limit : at(*container, {"resources", "limits"}).items()) {
      if (!is_accelerator_resource(limit.key())) continue;
      pod.accelerators += parse_quantity(text(limit.value(), {})).value_or(0);
      pod.asks_for_replica |= limit.key().ends_with(".shared");
    }
  }
  pod.has_claims = !at(spec, {"resourceClaims"}).empty();
  pod.is_on_host_network = at(spec, {"hostNetwork"}) == true;
}

void read_container_status(const Json& status, Pod& pod) {
  const std::int64_t restarts = std::clamp<std::int64_t>(integer(status, "restartCount"), 0, 1'000'000'000);
  pod.restarts += restarts;
  // While a container waits to be started again, its last end is already the last state.
  const bool is_waiting = at(status, {"state", "waiting"}).is_object();
  for (const auto& [state, attempt] :
       {std::pair("lastState", is_waiting ? restarts : restarts - 1), {"state", restarts}}) {
    const Json& end = at(status, {state, "terminated"});
    if (const auto time = parse_dated_time(text(end, {"finishedAt"})); time > 0)
      pod.terminations.push_back({text(status, {"name"}), text(end, {"reason"}), attempt,
                                  static_cast<int>(integer(end, "exitCode") & 0xff), *time,
                                  attempt < restarts});
  }
}

Pod read_pod(const Json& json) {
  const Json &metadata = at(json, {"metadata"}), &status = at(json, {"status"});
  Pod pod{text(metadata, {"uid"}), text(metadata, {"name"}), text(metadata, {"namespace"}),
          text(status, {"phase"}), text(status, {"reason"}), text(status, {"message"})};
  pod.cgroup_uid = pod.uid;
  for (const auto& label : at(metadata, {"labels"}).items())
    pod.labels[label.key()] = text(label.value(), {});
  for (const Json& owner : at(metadata, {"ownerReferences"})) {
    if (at(owner, {"controller"}) == true)
      pod.owner = {text(owner, {"apiVersion"}), text(owner, {"kind"}), text(owner, {"name"}),
                   text(owner, {"uid"})};
  }
  if (const std::string mirrored = text(metadata, {"annotations", "kubernetes.io/config.mirror"});
      pod.owner.kind == "Node" && !mirrored.empty())
    pod.cgroup_uid = mirrored;
  pod.is_being_deleted = !text(metadata, {"deletionTimestamp"}).empty();
  pod.start = parse_dated_time(text(status, {"startTime"}));
  read_spec(at(json, {"spec"}), pod);
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : at(status, {list})) read_container_status(container, pod);
  }
  return pod;
}

}  // namespace

Result<PodList> parse_pod_list(std::string_view json) {
  const Json list = parse(json);
  PodList read{{}, text(list, {"metadata", "resourceVersion"}), text(list, {"metadata", "continue"})};
  if (read.version.empty()) return fail("the reply is no list of pods");
  for (const Json& item : at(list, {"items"})) read.pods.push_back(read_pod(item));
  return read;
}

Result<PodChange> parse_pod_change(std::string_view json) {
  using enum PodChange::Kind;
  const Json event = parse(json);
  const Json& object = at(event, {"object"});
  const std::string type = text(event, {"type"}), version = text(object, {"metadata", "resourceVersion"});
  if (type == "ERROR")
    return integer(object, "code") == 410
               ? Result(PodChange{kExpired})
               : fail("the watch failed: {}", quoted_excerpt(text(object, {"message"})));
  if (version.empty()) return fail("a line of the watch is no event");
  return PodChange{type == "BOOKMARK"  ? kBookmark
                   : type == "DELETED" ? kDeleted
                                       : kChanged,
                   read_pod(object), version};
}

std::optional<KubernetesNode> parse_node_change(std::string_view json) {
  const Json event = parse(json);
  const Json& object = at(event, {"object"});
  if (text(object, {"kind"}) != "Node") return std::nullopt;
  KubernetesNode node{.is_cordoned = at(object, {"spec", "unschedulable"}) == true};
  for (const auto& label : at(object, {"metadata", "labels"}).items()) {
    if (label.key().starts_with("nvidia.com/")) node.labels[label.key()] = text(label.value(), {});
  }
  return node;
}

std::optional<double> parse_quantity(std::string_view text) {
  constexpr std::pair<std::string_view, double> kSuffixes[] = {
      {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60},
      {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},    {"k", 1e3},     {"M", 1e6},     {"G", 1e9},
      {"T", 1e12},    {"P", 1e15},    {"E", 1e18},    {"", 1}};
  const auto& [suffix, factor] =
      *std::ranges::find_if(kSuffixes, [&](const auto& known) { return text.ends_with(known.first); });
  text.remove_suffix(suffix.size());
  const auto number = parse_number(text.substr(text.starts_with('+') ? 1 : 0));
  if (!number) return std::nullopt;
  return factor < 1 ? *number / std::round(1 / factor) : *number * factor;
}

bool is_accelerator_resource(std::string_view name) {
  // Schedulers that share GPUs count memory and cores under names of the same kind.
  constexpr std::string_view kStarts[] = {"nvidia.com/gpu",    "nvidia.com/mig-", "amd.com/",
                                          "huawei.com/Ascend", "huawei.com/npu",  "cambricon.com/mlu",
                                          "kunlunxin.com/xpu", "baidu.com/xpu"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); }) &&
         !contains(name, "mem") && !contains(name, "core") && !contains(name, "nic");
}

Fields parse_device_identities(std::string_view json) {
  Fields identities;
  const Json list = parse(json);
  for (const Json& slice : at(list, {"items"})) {
    const Json& spec = at(slice, {"spec"});
    for (const Json& device : at(spec, {"devices"})) {
      const auto attribute = [&](const char* name) { return text(device, {"attributes", name, "string"}); };
      std::string identity = attribute("uuid");
      // A part has its card's address, as its neighbours do.
      const bool is_part = contains(attribute("type"), "mig") || contains(attribute("type"), "partition") ||
                           !attribute("parentUUID").empty();
      for (const char* address : {"pciAddr", "resource.kubernetes.io/pciBusID"}) {
        if (identity.empty() && !is_part) identity = attribute(address);
      }
      identities.emplace(fmt::format("{}/{}/{}", text(spec, {"driver"}), text(spec, {"pool", "name"}),
                                     text(device, {"name"})),
                         identity);
    }
  }
  return identities;
}

std::string parse_ray_origin(std::string_view json) {
  return text(parse(json), {"metadata", "labels", "ray.io/originated-from-cr-name"});
}

}  // namespace fw
