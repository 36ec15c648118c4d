#include "sources/schedulers/node_control.h"

#include <algorithm>

#include "core/base/text.h"
#include "formats/text/json.h"
#include "sources/schedulers/slurm/slurm_tools.h"

namespace fw {
namespace {

using Reasons = std::map<std::string, std::string>;

// Slurm would take "ALL" or a range for many nodes.
Result<void> check_node_name(const std::string& node) {
  const bool is_plain = !node.empty() && upper(node) != "ALL" && std::ranges::all_of(node, [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
  });
  return is_plain ? Result<void>() : misuse("{} is not the name of one node", quoted_excerpt(node));
}

// Of a state with all its flags, such as "idle+drain+reboot_requested".
bool is_out_of_service(std::string_view state) {
  return std::ranges::any_of(
      split(state, '+'), [](std::string_view flag) { return is_one_of(flag, {"drain", "down", "fail"}); });
}

class SlurmNodes : public NodeControl {
 public:
  Result<Reasons> drained() override {
    // %T hides a drain behind "inval" or "reboot". A size of 0 cuts nothing off.
    const auto listed = ask_slurm(
        {"sinfo", "--noheader", "--Node", "--all", "--Format=NodeList:0|,StateComplete:0|,Reason:0"},
        kPatience);
    if (!listed) return listed.error();
    Reasons reasons;
    for (const std::string_view line : split(*listed, '\n')) {
      const auto cells = split(line, '|');
      if (cells.size() >= 3 && is_out_of_service(cells[1]))
        reasons[std::string(cells[0])] = line.substr(cells[0].size() + cells[1].size() + 2);
    }
    return reasons;
  }

  // Accounting has a row for each time that a node was out of service.
  bool has_returned_since(const std::string& node, Millis time) override {
    if (!check_node_name(node)) return false;
    const auto listed = ask_slurm({"sacctmgr", "--noheader", "--parsable2", "show", "event", "Event=Node",
                                   "Nodes=" + node, "Start=now-2days", "Format=End"},
                                  kPatience);
    const std::string ends = listed.value_or("");
    return std::ranges::any_of(words(ends),
                               [&](std::string_view end) { return parse_integer(end) > time / kSecond; });
  }

  Result<void> drain(const std::string& node, const std::string& reason) override {
    return update(node, {"State=DRAIN", "Reason=" + reason});
  }

  // Unlike RESUME, it leaves a node that is down as it is.
  Result<void> resume(const std::string& node) override { return update(node, {"State=UNDRAIN"}); }

 private:
  static constexpr Millis kPatience = 10 * kSecond;

  static Result<void> update(const std::string& node, std::vector<std::string> words) {
    if (auto checked = check_node_name(node); !checked) return checked;
    words.insert(words.begin(), {"scontrol", "update", "NodeName=" + node});
    const auto done = ask_slurm(std::move(words), kPatience);
    return done ? Result<void>() : done.error();
  }
};

class KubernetesNodes : public NodeControl {
 public:
  explicit KubernetesNodes(KubernetesApi api) : api_(std::move(api)) {}

  Result<Reasons> drained() override {
    const auto listed = api_.request("/api/v1/nodes?fieldSelector=spec.unschedulable%3Dtrue");
    if (!listed) return listed.error();
    Reasons reasons;
    std::string name;
    const auto parsed = visit_json_values(listed->body, [&](const JsonPath& path, std::string_view value) {
      if (path.size() < 4 || path[2] != "metadata") return;
      if (path[3] == "name") reasons[name = value] = "cordoned";
      if (path[3] == "annotations" && path.back() == kAnnotation) reasons[name] = value;
    });
    return parsed ? Result(std::move(reasons)) : parsed.error();
  }

  Result<void> drain(const std::string& node, const std::string& reason) override {
    return patch(
        node, "true",
        fmt::format("\"{}\"", replace_all(replace_all(printable(reason), "\\", "\\\\"), "\"", "\\\"")));
  }

  Result<void> resume(const std::string& node) override { return patch(node, "null", "null"); }

 private:
  static constexpr const char* kAnnotation = "flopwatch/cordon-reason";

  Result<void> patch(const std::string& node, const char* unschedulable, const std::string& reason) {
    if (auto checked = check_node_name(node); !checked) return checked;
    const std::string body =
        fmt::format(R"({{"metadata":{{"annotations":{{"{}":{}}}}},"spec":{{"unschedulable":{}}}}})",
                    kAnnotation, reason, unschedulable);
    const auto done = api_.request(
        fmt::format("/api/v1/nodes/{}?fieldManager=flopwatch", node),
        {.headers = {{"Content-Type", "application/merge-patch+json"}}, .method = "PATCH", .body = body});
    return done ? Result<void>() : done.error();
  }

  KubernetesApi api_;
};

}  // namespace

std::unique_ptr<NodeControl> control_slurm_nodes() { return std::make_unique<SlurmNodes>(); }

std::unique_ptr<NodeControl> control_kubernetes_nodes(KubernetesApi api) {
  return std::make_unique<KubernetesNodes>(std::move(api));
}

}  // namespace fw
