#include "store/prometheus/status_series.h"

#include <algorithm>
#include <functional>
#include <future>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "core/job/document.h"
#include "core/metrics/exposed_names.h"
#include "store/prometheus/agent_names.h"
#include "store/prometheus/idle_look_back.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"
#include "store/prometheus/run_together.h"

namespace fw {
namespace {

using Statuses = std::vector<NodeStatus*>;
// Each is a node, and a place among its holders.
using HoldersByRecording = std::multimap<std::string, std::pair<NodeStatus*, std::size_t>>;

// Without what a scrape or the settings add.
Labels own_labels(const Labels& labels) {
  using namespace label;
  Labels own;
  for (const auto& entry : labels) {
    if (is_one_of(entry.first, {kNode, kGpu, kUuid, kMig, kDriver, kCollector, kWorker, kRank, kPort, kMount,
                                kOperation, kSize, kRanks, "code"}))
      own.insert(own.end(), entry);
  }
  return own;
}

// An agent may both write and be scraped, and a wrapper within a job tells of its GPUs too.
void drop_repeats(NodeStatus& node) {
  std::ranges::stable_sort(node.holders, {},
                           [](const GpuHolder& one) { return one.since.value_or(kForever); });
  std::set<std::pair<std::string, std::string>> held;
  std::erase_if(node.holders, [&](const GpuHolder& one) {
    return !held.emplace(one.job, gpu_display_name(one.labels)).second;
  });
  std::ranges::stable_sort(node.alerts, std::ranges::greater(), &AgentAlert::latest);
  std::set<std::tuple<std::string, std::string, Labels, Millis>> told;
  std::erase_if(node.alerts, [&](const AgentAlert& one) {
    return !told.emplace(one.rule, one.job, one.labels, one.start).second;
  });
}

class StatusReader {
 public:
  explicit StatusReader(Engine& engine) : engine_(engine) {}

  std::vector<NodeStatus> read() {
    find_nodes();
    Statuses by_time;
    for (auto& [name, node] : nodes_) by_time.push_back(&node);
    std::ranges::stable_sort(by_time, std::ranges::greater(), &NodeStatus::last_seen);
    // Those that were last seen at about one time are asked for together.
    for (auto first = by_time.begin(); first != by_time.end();) {
      const Millis latest = (*first)->last_seen;
      const bool is_silent = latest < engine_.now() - kLookBack[0];
      const Millis earliest = latest - (is_silent ? kLookBack[0] : kMinute);
      const auto end = std::find_if(first, by_time.end(),
                                    [&](const NodeStatus* node) { return node->last_seen < earliest; });
      read_group({std::exchange(first, end), end}, is_silent);
    }
    std::vector<NodeStatus> all;
    all.reserve(nodes_.size());
    for (auto& [name, node] : nodes_) all.push_back(std::move(node));
    return all;
  }

 private:
  static constexpr Millis kLookBack[] = {10 * kMinute, kHour, kDay, 7 * kDay, kForever};
  // An engine may show the samples of one request at different moments.
  static constexpr Millis kUneven = 3 * kSecond;
  static constexpr std::size_t kLargeAnswer = 4096;  // In series.

  // An engine limits the length of a query. Of most of the nodes, it is as quick to ask for all.
  std::vector<std::string> matchers_of(const Statuses& nodes) const {
    constexpr std::size_t kInAQuery = 128;
    if (nodes.size() * 2 > nodes_.size()) return {""};
    std::vector<std::string> matchers;
    std::set<std::string> names;
    for (const NodeStatus* node : nodes) {
      names.insert(node->name);
      if (names.size() == kInAQuery || node == nodes.back())
        matchers.push_back(label_in(label::kNode, std::exchange(names, {})));
    }
    return matchers;
  }

  // The index names them. Only those that are silent need a search of old samples.
  void find_nodes() {
    for (const std::string& name :
         engine_.label_values(label::kNode, engine_.selector({engine_name::kHeartbeat}, "")))
      nodes_[name].name = name;
    TimeRange range = {engine_.history().end, 0};
    for (const Millis back : kLookBack) {
      range = {std::max(engine_.history().start, engine_.now() - back), range.start};
      Statuses unseen;
      for (auto& [name, node] : nodes_) {
        if (node.last_seen == 0) unseen.push_back(&node);
      }
      if (unseen.empty() || range.length() <= 0) break;
      for (const std::string& matchers : matchers_of(unseen)) {
        for (const EngineSeries& series :
             engine_.statistic("max", engine_.selector({engine_name::kHeartbeat}, matchers), range)) {
          const auto node = nodes_.find(label_value(series.labels, label::kNode));
          if (node != nodes_.end())
            node->second.last_seen = std::max(node->second.last_seen, as_millis(series.points[0].value));
        }
      }
    }
    std::erase_if(nodes_, [](const auto& entry) { return entry.second.last_seen == 0; });
  }

  using Take = std::function<void(NodeStatus&, const EngineSeries&)>;
  using Ask = std::function<Fetched(const std::string& matchers)>;

  // The questions are asked at once, and their answers taken in their order.
  void ask(const Statuses& nodes, const std::vector<std::pair<Ask, Take>>& questions) {
    if (nodes.empty()) return;
    const std::vector<std::string> parts = matchers_of(nodes);
    std::vector<Fetched> answers(questions.size() * parts.size());
    std::vector<std::function<void()>> tasks;
    tasks.reserve(answers.size());
    for (std::size_t i = 0; i < answers.size(); ++i)
      tasks.emplace_back([&, i] { answers[i] = questions[i / parts.size()].first(parts[i % parts.size()]); });
    run_together(tasks);
    std::map<std::string_view, NodeStatus*> by_name;
    for (NodeStatus* node : nodes) by_name[node->name] = node;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      for (const EngineSeries& series : answers[i]) {
        const auto node = by_name.find(label_value(series.labels, label::kNode));
        if (node != by_name.end()) questions[i / parts.size()].second(*node->second, series);
      }
      // Freeing a large answer takes about as long as reading it.
      if (answers[i].size() > kLargeAnswer)
        freeing_.push_back(std::async(std::launch::async | std::launch::deferred,
                                      [answer = std::move(answers[i])]() mutable { answer.clear(); }));
    }
  }

  Ask samples_of(std::set<std::string> names, TimeRange range, std::string more = "") {
    return [this, names = std::move(names), range, more = std::move(more)](const std::string& matchers) {
      return engine_.samples(engine_.selector(names, matchers + more), range);
    };
  }

  // A series that has ended has no sample as late as the heartbeat.
  static Take if_current(Take take) {
    return [take = std::move(take)](NodeStatus& node, const EngineSeries& series) {
      if (series.points.back().time >= node.last_seen - std::max(node.interval / 2, kUneven))
        take(node, series);
    };
  }

  void read_group(const Statuses& nodes, bool is_silent) {
    using namespace engine_name;
    // A scrape comes after the agent's sample.
    const TimeRange last{nodes.back()->last_seen - 15 * kSecond, nodes.front()->last_seen + kMinute},
        lately{last.start - kIdleAfter, last.end};
    const std::string of_node = label_is(kJobIdLabel, "");
    HoldersByRecording written;
    const Take take_held = [&](NodeStatus& node, const EngineSeries& series) {
      if (series.labels.contains(kRecordingLabel))
        written.emplace(series.labels.at(kRecordingLabel), std::pair(&node, node.holders.size()));
      node.holders.push_back(from_fields(series.labels, GpuHolder{own_labels(series.labels)}));
    };
    std::vector<std::pair<Ask, Take>> questions = {
        {samples_of({kAgentInterval}, last), take_interval},
        {samples_of({kGpuInfo}, last, of_node), std::bind_front(&StatusReader::take_gpu, this)},
        {samples_of({kGpuJobInfo}, last), if_current(take_held)},
        {samples_of({kJobStart, kAgentStop, kAgentAlert, kNodeDrained, kGpuGuessed}, last),
         if_current(std::bind_front(&StatusReader::take_other, this))}};
    const Take take_activity = std::bind_front(&StatusReader::add_activity, this);
    if (!is_silent)
      questions.emplace_back(samples_of({series_name(kActivityKeys[0].metric())}, lately, of_node),
                             take_activity);
    ask(nodes, questions);
    if (!is_silent) add_starts(written, last);
    for (NodeStatus* node : nodes) drop_repeats(*node);
    if (is_silent) return;

    // Most GPUs work, and their utilization says so.
    std::set<std::string> others = {series_name(kAnswered.metric())};
    for (const Key key : std::span(kActivityKeys).subspan(1)) others.insert(series_name(key.metric()));
    ask(having(nodes,
               [](const NodeStatus& /*node*/, const GpuStatus& gpu) {
                 return !gpu.activity.last_work || gpu.activity.zero_since;
               }),
        {{samples_of(others, lately, of_node), take_activity}});
    follow_idle_back(nodes, lately.start);
  }

  // An agent that writes to the engine gives a job's age by its recording, with no node.
  void add_starts(const HoldersByRecording& holders, TimeRange range) {
    if (holders.empty()) return;
    for (const EngineSeries& series :
         engine_.samples(engine_.selector({engine_name::kRecorded}, ""), range)) {
      const Point& last = series.points.back();
      const auto [first, end] = holders.equal_range(label_value(series.labels, kRecordingLabel));
      for (const auto& [recording, place] : std::ranges::subrange(first, end))
        place.first->holders[place.second].since = last.time - as_millis(last.value);
    }
  }

  static Statuses having(Statuses nodes,
                         const std::function<bool(const NodeStatus&, const GpuStatus&)>& holds) {
    std::erase_if(nodes, [&](const NodeStatus* node) {
      return std::ranges::none_of(node->gpus, [&](const GpuStatus& gpu) { return holds(*node, gpu); });
    });
    return nodes;
  }

  // Since when the GPU has been held, or kForever.
  static Millis held_since(const NodeStatus& node, const GpuStatus& gpu) {
    Millis since = kForever;
    for (const GpuHolder& holder : node.holders) {
      if (includes_gpu(holder.labels, gpu.labels)) since = std::min(since, holder.since.value_or(kForever));
    }
    return since;
  }

  // No further than the start of the job that holds it.
  void follow_idle_back(const Statuses& nodes, Millis end) {
    for (const LookBack look : kIdleLookBacks) {
      const auto is_wanted = [&](const NodeStatus& node, const GpuStatus& gpu) {
        return may_be_idle_before(gpu.activity, end) && held_since(node, gpu) < end;
      };
      const Statuses idle = having(nodes, is_wanted);
      std::set<std::string> names;
      Millis longest = 0;
      for (const NodeStatus* node : idle) {
        for (const GpuStatus& gpu : node->gpus) {
          if (!is_wanted(*node, gpu)) continue;
          names.insert(activity_.at(&gpu).first_name);
          longest = std::max(longest, end - std::max(engine_.history().start, held_since(*node, gpu)));
        }
      }
      const TimeRange range{end - std::min(look.span, (longest / look.step + 1) * look.step), end};
      std::map<GpuStatus*, Points> found;
      for (const std::string& name : names) {
        const Ask peaks = [&](const std::string& matchers) {
          const std::string selector = engine_.selector({name}, matchers + label_is(kJobIdLabel, ""));
          return engine_.steps(over_time("max", selector, look.step), range, look.step);
        };
        const Take take = [&](NodeStatus& node, const EngineSeries& series) {
          GpuStatus* gpu = gpu_of(node, series);
          if (gpu && is_wanted(node, *gpu) && activity_.at(gpu).first_name == name)
            std::ranges::copy(series.points, std::back_inserter(found[gpu]));
        };
        ask(idle, {{peaks, take}});
      }
      for (auto& [gpu, points] : found) extend_idleness_back(gpu->activity, std::move(points), look.step);
      end = range.start;
    }
  }

  GpuStatus* gpu_of(NodeStatus& node, const EngineSeries& series) {
    const std::vector<std::string>& names = gpu_names_[&node];
    const auto name = std::ranges::find(names, gpu_display_name(series.labels));
    return name == names.end() ? nullptr : &node.gpus[name - names.begin()];
  }

  static void take_interval(NodeStatus& node, const EngineSeries& series) {
    node.interval = std::clamp<Millis>(as_millis(series.points.back().value), 1, kHour);
  }

  void take_gpu(NodeStatus& node, const EngineSeries& series) {
    if (gpu_of(node, series)) return;
    gpu_names_[&node].push_back(gpu_display_name(series.labels));
    GpuInventory gpu = inventory_in_labels(series.labels);
    node.gpus.push_back({own_labels(series.labels), std::move(gpu.name), std::move(gpu.mig_uuid)});
  }

  void take_other(NodeStatus& node, const EngineSeries& series) {
    using namespace engine_name;
    const std::string name = label_value(series.labels, "__name__");
    const Point& last = series.points.back();
    if (name == kAgentStop) node.was_stopped = as_millis(last.value) >= node.last_seen - kRounding;
    if (name == kNodeDrained) node.is_drained = last.value != 0;
    if (GpuStatus* gpu = name == kGpuGuessed ? gpu_of(node, series) : nullptr) gpu->is_guessed = true;
    if (name == kAgentAlert)
      node.alerts.emplace_back(from_fields(series.labels, AgentAlert{own_labels(series.labels)})).latest =
          as_millis(last.value);
    if (name != kJobStart) return;
    for (GpuHolder& holder : node.holders) {
      const std::string pod = label_value(holder.labels, label::kWorker);
      if (holder.job == label_value(series.labels, kJobIdLabel) &&
          (pod.empty() || pod == label_value(series.labels, label::kWorker)))
        holder.since = as_millis(last.value);
    }
  }

  void add_activity(NodeStatus& node, const EngineSeries& series) {
    GpuStatus* gpu = gpu_of(node, series);
    if (!gpu) return;
    const Points& points = series.points;
    gpu->last_answer = std::max(gpu->last_answer.value_or(0), points.back().time);
    const std::string name = label_value(series.labels, "__name__");
    if (name == series_name(kAnswered.metric())) return;
    activity_.try_emplace(gpu, Activity{name});
    // Scrapes may be rarer than samples.
    const Millis spacing =
        (points.back().time - points.front().time) / std::max<Millis>(1, std::ssize(points) - 1);
    Points& all = activity_.at(gpu).points;
    for (const Point& point : points)
      all.push_back({point.time, point.value, std::max(node.interval, spacing)});
    std::ranges::stable_sort(all, {}, &Point::time);
    gpu->activity = {};
    for (const Point& point : all) gpu->activity.take(point);
  }

  struct Activity {
    std::string first_name;  // Of the series that it has.
    Points points;
  };
  static constexpr Key kAnswered = "gpu_memory_used";

  Engine& engine_;
  std::map<std::string, NodeStatus> nodes_;
  std::map<const GpuStatus*, Activity> activity_;
  std::map<const NodeStatus*, std::vector<std::string>> gpu_names_;  // In the order of its GPUs.
  std::vector<std::future<void>> freeing_;
};

}  // namespace

std::vector<StatusSample> status_samples(const NodeStatus& status) {
  std::vector<StatusSample> samples;
  if (status.is_drained)
    samples.push_back({engine_name::kNodeDrained,
                       "Whether the node is drained or cordoned, where its agent knows",
                       {{label::kNode, status.name}},
                       *status.is_drained ? 1.0 : 0.0});
  for (const GpuStatus& gpu : status.gpus) {
    if (gpu.is_guessed)
      samples.push_back(
          {engine_name::kGpuGuessed, "A GPU that is only guessed to be a job's", gpu.labels, 1});
  }
  for (const AgentAlert& alert : status.alerts) {
    Labels labels = to_fields(alert);
    // Its words may name a job's code, and anyone may read these.
    for (const char* name : {"message", "advice", "latest_ms"}) labels.erase(name);
    labels.merge(own_labels(alert.labels));
    samples.push_back({engine_name::kAgentAlert, "When an alert fired, or its event last happened",
                       std::move(labels), to_seconds(alert.latest)});
  }
  return samples;
}

std::vector<NodeStatus> read_node_statuses(Engine& engine) { return StatusReader(engine).read(); }

}  // namespace fw
