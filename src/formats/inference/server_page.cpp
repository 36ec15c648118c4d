#include "formats/inference/server_page.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/limits/devices.h"
#include "core/metrics/catalogue.h"
#include "core/metrics/open_metrics.h"
#include "formats/prometheus/exposition.h"

namespace fw {
namespace {

constexpr std::pair<std::string_view, const char*> kSoftware[] = {
    {"vllm", "vLLM"}, {"sglang", "SGLang"}, {"tgi", "TGI"}, {"nv_inference", "Triton"}};

// Where a server has an old and a new name for one thing, the first counts. They are never added.
struct Source {
  Key key;
  std::string_view names;
};

// clang-format off
constexpr Source kSources[] = {
    {"inference_ttft", "vllm_time_to_first_token_seconds sglang_time_to_first_token_seconds"},
    {"inference_itl", "vllm_inter_token_latency_seconds vllm_time_per_output_token_seconds sglang_inter_token_latency_seconds "
                      "sglang_time_per_output_token_seconds tgi_request_mean_time_per_token_duration"},
    {"inference_latency", "vllm_e2e_request_latency_seconds sglang_e2e_request_latency_seconds tgi_request_duration"},
    {"inference_queue_time", "vllm_request_queue_time_seconds sglang_queue_time_seconds tgi_request_queue_duration"},
    {"inference_requests_total", "vllm_request_success_total vllm_e2e_request_latency_seconds_count "
                                 "sglang_e2e_request_latency_seconds_count tgi_request_success"},
    {"inference_failures", "tgi_request_failure"},
    {"inference_tokens_total", "vllm_generation_tokens_total sglang_generation_tokens_total tgi_request_generated_tokens_sum"},
    {"inference_prompt_tokens_total", "vllm_prompt_tokens_total sglang_prompt_tokens_total tgi_request_input_length_sum"},
    {"inference_preemptions", "vllm_num_preemptions_total"},
    {"inference_running", "vllm_num_requests_running sglang_num_running_reqs sglang_num_running_reqs_by_priority tgi_batch_current_size"},
    {"inference_waiting", "vllm_num_requests_waiting sglang_num_queue_reqs sglang_num_queue_reqs_by_priority tgi_queue_size"},
    {"inference_kv_cache", "vllm_kv_cache_usage_perc vllm_gpu_cache_usage_perc sglang_token_usage"},
};
// clang-format on

bool is_of_use(std::string_view name) {
  static const auto names = [] {
    std::set<std::string, std::less<>> all;
    for (const auto& [key, candidates] : kSources) {
      for (const std::string_view candidate : words(candidates)) {
        for (const char* suffix : {"", "_count", "_sum", "_bucket"})
          all.insert(std::string(candidate) + suffix);
      }
    }
    return all;
  }();
  return names.contains(name);
}

// SGLang runs a scheduler on each rank of a replica, and each tells of the same requests. dp_rank names the
// replica. Empty for a series that is of no one rank.
std::optional<std::string> replica_of(const Labels& labels) {
  std::string replica;
  bool is_of_a_rank = false;
  for (const auto& [name, value] : labels) {
    const bool is_rank = name.ends_with("_rank") && !name.ends_with("dp_rank");
    is_of_a_rank |= is_rank;
    if (!is_rank) replica.append(1, '\n').append(name).append(1, '=').append(value);
  }
  return is_of_a_rank ? std::optional(std::move(replica)) : std::nullopt;
}

const char* software_of(std::string_view name) {
  for (const auto& [prefix, software] : kSoftware) {
    if (name.size() > prefix.size() && lower(name.substr(0, prefix.size())) == prefix &&
        (name[prefix.size()] == ':' || name[prefix.size()] == '_'))
      return software;
  }
  return nullptr;
}

void add_part(std::vector<Reading>& readings, Key histogram, std::string_view suffix, double value) {
  if (const Metric* metric = open_metric(fmt::format("{}{}", histogram.name(), suffix), Kind::kCounter))
    readings.push_back({metric, value});
}

}  // namespace

bool is_server_sample(std::string_view line) {
  return software_of(exposed_name(line)) && parse_exposed_sample(line);
}

bool is_server_metric(std::string_view name) { return software_of(name) != nullptr; }

bool ServerPage::take(std::string_view line) {
  if (!software_of(exposed_name(line))) return true;
  const auto sample = parse_exposed_sample(line);
  if (sample) take(*sample);
  return static_cast<bool>(sample);
}

void ServerPage::take(const ExposedSample& sample) {
  const char* software = software_of(sample.name);
  if (!software || !(sample.value >= 0) || !check_size()) return;
  description_.software = software;
  if (!description_.model && sample.labels.contains("model_name"))
    description_.model = sample.labels.at("model_name");
  std::string name = replace_all(lower(sample.name), ":", "_");
  triton_.take(name, sample.labels, sample.value);
  if (!is_of_use(name)) return;
  // vLLM counts requests that were cut off or failed among its successes.
  if (name == "vllm_request_success_total" &&
      is_one_of(label_value(sample.labels, "finished_reason"), {"abort", "error"}))
    return;
  if (name.ends_with("_bucket")) {
    const auto bound = parse_number(label_value(sample.labels, "le"));
    if (!bound) return;  // +Inf is the count.
    name += fmt::format(" {}", *bound);
  }
  const bool is_sglang = name.starts_with("sglang");
  // Its queues are given whole, with no priority, and again in parts. Its counters are only in parts.
  if (is_sglang && name.ends_with("_reqs") && !label_value(sample.labels, "priority").empty())
    name += "_by_priority";
  double added = sample.value;
  if (const auto replica = is_sglang ? replica_of(sample.labels) : std::nullopt) {
    double& known = copied_[name + *replica];
    added = std::max(0.0, sample.value - known);
    known = std::max(known, sample.value);
  }
  Sum& sum = sums_[name];
  sum = {sum.total + added, std::max(sum.most, sample.value)};
}

Result<void> ServerPage::check_size() const {
  if (sums_.size() + copied_.size() + triton_.size() <= limit::kServerSeries.most) return {};
  return limit::kServerSeries.refusal();
}

void ServerPage::add_triton(std::vector<Reading>& readings) const {
  const TritonTotals totals = triton_.totals();
  for (const auto& [key, value] : {std::pair(Key("inference_requests_total"), totals.successes),
                                   {Key("inference_failures"), totals.failures},
                                   {Key("inference_waiting"), totals.pending}}) {
    // The server in front of it may have told already.
    if (value && std::ranges::find(readings, &key.metric(), &Reading::metric) == readings.end())
      readings.push_back({&key.metric(), *value});
  }
  // It has running totals of microseconds in place of histograms.
  for (const auto& [key, micros] : {std::pair(Key("inference_latency"), totals.request_time),
                                    {Key("inference_queue_time"), totals.queue_time}}) {
    if (!totals.successes || !micros) continue;
    add_part(readings, key, kCountSuffix, *totals.successes);
    add_part(readings, key, kSumSuffix, *micros / 1e6);
  }
}

std::vector<Reading> ServerPage::readings() const {
  std::vector<Reading> readings;
  if (!check_size()) return readings;
  for (const auto& [key, names] : kSources) {
    const bool is_histogram = key.metric().kind == Kind::kHistogram;
    for (const std::string_view candidate : words(names)) {
      const std::string name(candidate);
      const auto found = sums_.find(is_histogram ? name + "_count" : name);
      if (found == sums_.end()) continue;
      if (!is_histogram) {
        // The fullest engine is the one that turns requests away.
        readings.push_back(
            {&key.metric(), key.metric().unit == Unit::kRatio ? found->second.most : found->second.total});
        break;
      }
      add_part(readings, key, kCountSuffix, found->second.total);
      if (const auto sum = sums_.find(name + "_sum"); sum != sums_.end())
        add_part(readings, key, kSumSuffix, sum->second.total);
      const std::string buckets = name + "_bucket ";
      for (auto at = sums_.lower_bound(buckets); at != sums_.end() && at->first.starts_with(buckets); ++at)
        add_part(readings, key, kBucketSuffix + at->first.substr(buckets.size()), at->second.total);
      break;
    }
  }
  add_triton(readings);
  return readings;
}

void ServerRates::add_to(std::vector<Reading>& readings, Millis time) {
  struct Rate {
    Key total, per_second;
  };
  constexpr Rate kRates[] = {{"inference_requests_total", "inference_requests"},
                             {"inference_tokens_total", "inference_tokens"}};
  for (const auto& entry : kRates) {
    const auto total = std::ranges::find_if(
        readings, [&](const Reading& reading) { return reading.metric == &entry.total.metric(); });
    if (total == readings.end()) continue;
    const double value = total->value;
    const auto [before, then] =
        std::exchange(last_.try_emplace(total->metric, value, time).first->second, {value, time});
    if (time > then && value >= before)
      readings.push_back({&entry.per_second.metric(), (value - before) / to_seconds(time - then)});
  }
}

}  // namespace fw
