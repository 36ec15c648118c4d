#include "sources/schedulers/node_status.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/text.h"
#include "core/limits/cluster.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "sources/schedulers/slurm/slurm_tools.h"

namespace fw {

Result<SinfoNodes> list_slurm_nodes(Millis time_limit, const std::string& name) {
  std::vector<std::string> command = {"sinfo", "--noheader", "--Node", "--all"};
  if (!name.empty()) command.push_back("--nodes=" + name);
  command.push_back(fmt::format("--format={}", kSinfoNodeFormat));
  const auto listed = ask_slurm(std::move(command), time_limit);
  return listed ? Result(parse_sinfo_nodes(*listed)) : listed.error();
}

Result<bool> is_out_of_service_in_slurm(const std::string& node) {
  const auto nodes = list_slurm_nodes(10 * kSecond, node);
  return nodes ? Result(nodes->contains(node) && nodes->at(node).is_out) : nodes.error();
}

Result<std::set<std::string>> slurm_nodes_in_service() {
  const auto listed = ask_slurm(
      {"sinfo", "--noheader", "--Node", "--all", "--Format=NodeList:0|,StateComplete:0"}, 10 * kSecond);
  if (!listed) return listed.error();
  const auto is_out = [](std::string_view flag) {
    return is_one_of(flag,
                     {"drain", "down", "fail", "error", "future", "unknown", "invalid_reg", "maintenance",
                      "not_responding", "reboot_issued", "powered_down", "powering_down", "powering_up"});
  };
  std::set<std::string> nodes;
  for (const std::string_view line : split(*listed, '\n')) {
    const auto cells = split(line, '|');
    if (cells.size() >= 2 && std::ranges::none_of(split(trim(cells[1]), '+'), is_out))
      nodes.emplace(cells[0]);
  }
  return nodes;
}

struct NodeWatch::State {
  State(KubernetesApi server, std::string node_name) : api(std::move(server)), name(std::move(node_name)) {}

  KubernetesApi api;
  std::string name;
  mutable std::mutex mutex;
  KubernetesNode node;

  // A watch from version 0 starts with the object as it is.
  Result<void> watch(Millis length) {
    std::string unread;
    const auto take = [&](std::string_view bytes) {
      unread += bytes;
      for (std::size_t end = unread.find('\n'); end != std::string::npos; end = unread.find('\n')) {
        if (auto changed = parse_node_change(std::string_view(unread).substr(0, end))) {
          const std::lock_guard lock(mutex);
          node = std::move(*changed);
        }
        unread.erase(0, end + 1);
      }
      return unread.size() <= limit::kReply.most;
    };
    const auto answer = api.request(
        fmt::format("/api/v1/nodes?fieldSelector={}&watch=true&resourceVersion=0&timeoutSeconds={}",
                    percent_encoded("metadata.name=" + name), length / kSecond),
        {.time_limit = length + 30 * kSecond, .take = take});
    return answer ? Result<void>() : answer.error();
  }

  [[noreturn]] void follow(const std::function<void(const std::string&)>& on_message) {
    constexpr Millis kFirstPause = 500, kSlowestPause = 30 * kSecond;
    for (Millis pause = kFirstPause;;) {
      // The nodes must not all come back at one moment.
      const auto watched = watch(4 * kMinute + static_cast<Millis>(random_bits() % (2 * kMinute)));
      if (!watched && pause == kFirstPause)
        on_message("cannot watch this node for a cordon or a driver upgrade: " + watched.error().message);
      pause = watched ? kFirstPause : std::min(kSlowestPause, pause * 3 / 2);
      sleep_for(pause);
    }
  }
};

NodeWatch::NodeWatch(KubernetesApi api, std::string node, std::function<void(const std::string&)> on_message)
    : state_(std::make_shared<State>(std::move(api), std::move(node))) {
  std::thread([state = state_, callback = std::move(on_message)] { state->follow(callback); }).detach();
}

KubernetesNode NodeWatch::node() const {
  const std::lock_guard lock(state_->mutex);
  return state_->node;
}

}  // namespace fw
