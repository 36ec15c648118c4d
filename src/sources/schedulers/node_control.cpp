#include "sources/schedulers/node_control.h"

#include <algorithm>

#include "core/text.h"
#include "formats/text/json.h"
#include "os/url.h"
#include "sources/schedulers/slurm_tools.h"

namespace fw {
namespace {

using Reasons = std::map<std::string, std::string>;

// Slurm would take "ALL" or a range for many nodes.
Result<void> check_node_name(const std::string& node) {
  const bool is_plain =
      !node.empty() && upper(node) != "ALL" && std::all_of(node.begin(), node.end(), [](char c) {
        return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
      });
  return is_plain ? Result<void>() : misuse("{} is not the name of one node", quoted_excerpt(node));
}

class SlurmNodes : public NodeControl {
 public:
  Result<Reasons> drained() override {
    const auto listed = ask_slurm({"sinfo", "--noheader", "--Node", "--all", "--format=%N|%T|%E"}, kPatience);
    if (!listed) return listed.error();
    Reasons reasons;
    for (const std::string_view line : split(*listed, '\n')) {
      const auto cells = split(line, '|');
      if (cells.size() >= 3 &&
          (contains(cells[1], "drain") || contains(cells[1], "down") || contains(cells[1], "fail")))
        reasons[std::string(cells[0])] = line.substr(cells[0].size() + cells[1].size() + 2);
    }
    return reasons;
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
