#include "formats/inference/server_page.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/catalogue.h"
#include "core/open_metrics.h"
#include "core/text.h"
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
                                 "sglang_e2e_request_latency_seconds_count tgi_request_success nv_inference_request_success"},
    {"inference_failures", "tgi_request_failure nv_inference_request_failure"},
    {"inference_tokens_total", "vllm_generation_tokens_total sglang_generation_tokens_total tgi_request_generated_tokens_sum"},
    {"inference_prompt_tokens_total", "vllm_prompt_tokens_total sglang_prompt_tokens_total tgi_request_input_length_sum"},
    {"inference_preemptions", "vllm_num_preemptions_total"},
    {"inference_running", "vllm_num_requests_running sglang_num_running_reqs tgi_batch_current_size"},
    {"inference_waiting", "vllm_num_requests_waiting sglang_num_queue_reqs tgi_queue_size nv_inference_pending_request_count"},
    {"inference_kv_cache", "vllm_kv_cache_usage_perc vllm_gpu_cache_usage_perc sglang_token_usage"},
};
// clang-format on

// Triton has running totals of microseconds in place of histograms.
constexpr Source kTritonTimes[] = {{"inference_latency", "nv_inference_request_duration_us"},
                                   {"inference_queue_time", "nv_inference_queue_duration_us"}};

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
  constexpr std::size_t kMostNames = 10'000;
  const char* software = software_of(sample.name);
  if (!software || !(sample.value >= 0) || sums_.size() >= kMostNames) return;
  std::string name = replace_all(lower(sample.name), ":", "_");
  // vLLM counts requests that were cut off or failed among its successes.
  if (name == "vllm_request_success_total" &&
      is_one_of(label_value(sample.labels, "finished_reason"), {"abort", "error"}))
    return;
  if (name.ends_with("_bucket")) {
    const auto bound = parse_number(label_value(sample.labels, "le"));
    if (!bound) return;  // +Inf is the count.
    name += fmt::format(" {}", *bound);
  }
  Sum& sum = sums_[name];
  sum = {sum.total + sample.value, std::max(sum.most, sample.value)};
  description_["software"] = software;
  if (sample.labels.contains("model_name")) description_.try_emplace("model", sample.labels.at("model_name"));
}

std::vector<Reading> ServerPage::readings() const {
  std::vector<Reading> readings;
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
  const auto requests = sums_.find("nv_inference_request_success");
  for (const auto& [key, name] : kTritonTimes) {
    if (requests == sums_.end() || !sums_.contains(name)) continue;
    add_part(readings, key, kCountSuffix, requests->second.total);
    add_part(readings, key, kSumSuffix, sums_.find(name)->second.total / 1e6);
  }
  return readings;
}

void ServerRates::add_to(std::vector<Reading>& readings, Millis time) {
  struct Rate {
    Key total, per_second;
  };
  constexpr Rate kRates[] = {{"inference_requests_total", "inference_requests"},
                             {"inference_tokens_total", "inference_tokens"}};
  for (const auto& entry : kRates) {
    const auto total = std::find_if(readings.begin(), readings.end(), [&](const Reading& reading) {
      return reading.metric == &entry.total.metric();
    });
    if (total == readings.end()) continue;
    const double value = total->value;
    const auto [before, then] =
        std::exchange(last_.try_emplace(total->metric, value, time).first->second, {value, time});
    if (time > then && value >= before)
      readings.push_back({&entry.per_second.metric(), (value - before) / to_seconds(time - then)});
  }
}

}  // namespace fw
