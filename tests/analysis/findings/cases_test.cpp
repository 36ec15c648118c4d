#include <gtest/gtest.h>

#include "analysis/conditions/condition_table.h"
#include "analysis/verdict/server_verdict.h"
#include "core/hardware/xid.h"
#include "support/conditions.h"
#include "support/jobs.h"

namespace fw {
namespace {

using namespace test;

constexpr int kRun = JobBuilder::kSeconds;
const Readings kWorks = {{"gpu_utilization", 1}}, kIdles = {{"gpu_utilization", 0}};
const Labels kGpu = {{"node", "a"}, {"gpu", "0"}};

Concluded ids_of(const std::vector<Finding>& findings) {
  Concluded ids;
  for (const Finding& finding : findings) ids[std::string(finding.id.name())];
  return ids;
}

Concluded of(const JobBuilder& job) { return ids_of(job.report().findings); }
Concluded of(const JobAssessment& job) { return ids_of(find_findings(job, {}, {})); }
Concluded of_host(const Readings& readings) { return of(JobBuilder().host(readings)); }
Concluded of_event(const Event& event) { return of(JobAssessment{.events = {event}}); }
Concluded of_event(const char* kind) { return of_event({.kind = kind}); }
Concluded of_xid(int code) { return of_event(xid_event(code, 0, kGpu)); }
Concluded of_server(const Inference& server) { return of(JobAssessment{.workload = {.inference = server}}); }
Concluded of_nccl(const NcclLinks& nccl) { return of(JobAssessment{.workload = {.nccl = nccl}}); }

Concluded of_tests(const std::vector<Collective>& tests) {
  return of(JobAssessment{.workload = {.collectives = tests}});
}

Concluded of_gpu(Readings readings) {
  readings.insert(kWorks.begin(), kWorks.end());
  return of(JobBuilder().gpu(readings));
}

Concluded of_document(const char* kind, const Labels& labels, const Fields& fields) {
  return of(JobBuilder().host({{"cpu_time", 1}}).document({kind, labels, fields}));
}

// On a busy GPU whose counters allow an MFU of 40%.
Concluded of_training(const Training& training) {
  static const JobAssessment busy = JobBuilder().gpu(kWorks).assessment();
  JobAssessment job = busy;
  job.job.kind = job_kind::kTraining;
  job.gpus[0].mfu_estimate_at_work = 0.4;
  job.workload.training = training;
  return of(job);
}

Concluded of_two_nodes(const Readings& port, const char* ports_numa_node = "0") {
  JobBuilder job;
  for (const char* node : {"a", "b"})
    job.host({{"cpu_time", 4}}, node)
        .add({{"node", node}, {"port", "p"}}, {{kRun, port}})
        .document({"port", {{"node", node}, {"port", "p"}}, {{"numa_node", ports_numa_node}}});
  return of(job.add(kGpu, {{kRun, kWorks}}).document({"gpu", kGpu, {{"numa_node", "0"}}}));
}

Concluded of_inventory(const Fields& fields, double node_memory_used = 0) {
  return of(JobBuilder()
                .add(kGpu, {{kRun, kWorks}})
                .document({"gpu", kGpu, fields})
                .add({{"node", "a"}}, {{kRun, {{"node_memory_utilization", node_memory_used}}}}));
}

Concluded of_snapshot(double uncorrectable_errors) {
  JobAssessment job{.job = {{.from_log = true}}};
  job.gpus.push_back(
      {.labels = kGpu,
       .metrics = {subject_of({{2, {{"gpu_ecc_uncorrected", uncorrectable_errors}}}}), {0, kMinute}}});
  return of(job);
}

Concluded of_leak(double limit_gib) {
  std::vector<Plateau> plateaus;
  for (int minute = 1; minute <= 20; ++minute)
    plateaus.push_back({60, {{"memory_usage", minute * kGiB}, {"memory_limit", limit_gib * kGiB}}});
  return of(JobBuilder().add({{"node", "a"}, {"worker", "a"}}, plateaus));
}

Concluded of_time_limit(const char* seconds) {
  return of(JobBuilder().host({{"cpu_time", 1}}).allocation({.time_limit = seconds}));
}

// Six like tests, of which the last has this share of the others' bandwidth.
Concluded of_pairs(double share) {
  Collective test{.operation = "all_reduce", .hosts = {"a", "b"}};
  test.average_bus_bandwidth = 1e11;
  std::vector<Collective> tests(6, test);
  tests.back().average_bus_bandwidth = share * 1e11;
  return of_tests(tests);
}

Concluded of_all_reduce(double share, const char* failure = "") {
  Collective test{.operation = "all_reduce", .size = kGiB, .bus_bandwidth = share * 1e11};
  test.source = "test";
  test.failure = failure;
  test.link_rate = 1e11;
  return of_tests({test});
}

// A finding of the same id as its event, which another event does not give.
Case by_event(const char* id, const char* other) { return {id, of_event(id), of_event(other)}; }

// clang-format off
std::vector<Case> event_cases() {
  const Event stall{.kind = "source_stalled", .labels = {{"driver", "nvidia"}}};
  return {
      by_event("oom_kill", "gpu_out_of_memory"), by_event("gpu_out_of_memory", "oom_kill"), by_event("exception", "cuda_error"),
      by_event("cuda_error", "exception"), by_event("signal", "interrupted"), by_event("interrupted", "signal"),
      by_event("shared_memory", "disk_full"), by_event("disk_full", "shared_memory"), by_event("time_limit", "cancelled"),
      by_event("cancelled", "preempted"), by_event("preempted", "eviction"), by_event("node_failure", "restart"),
      by_event("earlier_failure", "restart"), by_event("gpu_lost", "gpu_not_found"), by_event("gpu_not_found", "gpu_lost"),
      by_event("gpu_recovery", "gpu_recovered"), by_event("device_health", "driver_error"), by_event("driver_error", "driver_released"),
      by_event("driver_released", "driver_resumed"), by_event("exporter_error", "scrape_error"), by_event("scrape_error", "exporter_error"),
      by_event("recorder_crashed", "source_stalled"), by_event("gpu_shared", "gpu_not_found"),
      {"source_stalled", of_event(stall), of(JobAssessment{.events = {stall, {.kind = "source_recovered", .labels = stall.labels}}})},
      {"xid_hardware", of_xid(79), of_xid(13)},
      {"xid_user", of_xid(13), of_xid(45)},
      {"xid", of_xid(45), of_xid(79)}};
}

std::vector<Case> gpu_cases() {
  return {
      {"unused_gpus", of(JobBuilder().gpu(kWorks).gpu(kIdles)), of(JobBuilder().gpu(kWorks).gpu({{"gpu_utilization", 0.06}}))},
      {"gpu_went_idle", of(JobBuilder().gpu({{600, kWorks}, {240, kIdles}, {360, kWorks}})), of(JobBuilder().gpu({{600, kWorks}, {150, kIdles}, {450, kWorks}}))},
      {"low_utilization", of_gpu({{"gpu_utilization", 0.29}}), of_gpu({{"gpu_utilization", 0.31}})},
      {"tensor_cores_unused", of_gpu({{"gpu_sm_active", 0.8}, {"gpu_tensor_active", 0}}), of_gpu({{"gpu_sm_active", 0.8}, {"gpu_tensor_active", 0.01}})},
      {"gpu_memory_nearly_full", of_gpu({{"gpu_memory_used", 78 * kGiB}, {"gpu_memory_total", 80 * kGiB}}), of_gpu({{"gpu_memory_used", 77 * kGiB}, {"gpu_memory_total", 80 * kGiB}})},
      {"unified_memory_nearly_full", of_inventory({{"name", "NVIDIA GB10"}}, 0.98), of_inventory({{"name", "NVIDIA GB10"}}, 0.96)},
      {"suspected_hang", of(spinning_job(600)), of(spinning_job(240))},
      {"straggler", of(job_with_a_slow_clock(0.85)), of(job_with_a_slow_clock(0.95))},
      {"bad_affinity", of_inventory({{"local_cores", "0"}}), of_inventory({{"local_cores", "1"}})},
      {"throttled_clocks", of_gpu({{"gpu_throttle_reasons", 0x40}}), of_gpu({{"gpu_throttle_reasons", 0x4}})},
      {"gpu_memory_errors", of_gpu({{"gpu_ecc_uncorrected", 0.01}}), of_gpu({{"gpu_ecc_uncorrected", 0}, {"gpu_ecc_corrected", 1}})},
      {"gpu_memory_errors", of_gpu({{"gpu_row_remap_status", 2}}), of_gpu({{"gpu_row_remap_status", 1}})},
      {"gpu_memory_wear", of_gpu({{"gpu_ecc_corrected", 0.09}}), of_gpu({{"gpu_ecc_corrected", 0.08}})},
      {"gpu_memory_wear", of_gpu({{"gpu_retired_pages", 0.01}}), of_gpu({{"gpu_retired_pages", 0}})},
      {"gpu_error_history", of_snapshot(1), of_snapshot(0)},
      {"gpu_link_errors", of_gpu({{"gpu_pcie_replays", 0.09}}), of_gpu({{"gpu_pcie_replays", 0.08}})},
      {"diagnostic_failed", of_document("diagnostic", {}, {{"test", "memory"}, {"status", "fail"}}), of_document("diagnostic", {}, {{"test", "memory"}, {"status", "warn"}})}};
}

std::vector<Case> host_cases() {
  const auto cores = [](double used, double reserved) { return of_host({{"cpu_time", used}, {"cpu_request", reserved}}); };
  const auto memory = [](double used_gib) { return of_host({{"memory_usage", used_gib * kGiB}, {"memory_request", 16 * kGiB}, {"memory_limit", 16 * kGiB}}); };
  const auto second_node = [](double used) { return of(JobBuilder().host({{"cpu_time", 4}}).host({{"cpu_time", used}}, "b")); };
  return {
      {"serial_program", cores(1, 4), cores(1, 2)},
      {"too_many_cores", cores(3, 8), cores(5, 8)},
      {"too_much_memory", memory(5), memory(7)},
      {"memory_nearly_full", memory(14.8), memory(14.6)},
      {"loader_copies_memory", of_host({{"memory_usage", 4 * kGiB}, {"loader_copied_memory", 1.1 * kGiB}}), of_host({{"memory_usage", 4 * kGiB}, {"loader_copied_memory", 0.9 * kGiB}})},
      {"memory_growing", of_leak(35), of_leak(45)},
      {"time_limit_too_long", of_time_limit("7200"), of_time_limit("2700")},
      {"cpu_throttled", of_host({{"cpu_time", 2}, {"cpu_limit", 8}, {"cpu_throttled", 0.21}}), of_host({{"cpu_time", 2}, {"cpu_limit", 8}, {"cpu_throttled", 0.19}})},
      {"io_wait", of_host({{"cpu_time", 0.3}, {"io_pressure", 0.21}}), of_host({{"cpu_time", 0.3}, {"io_pressure", 0.19}})},
      {"unused_nodes", second_node(0), second_node(0.5)},
      {"fabric_unused", of_two_nodes({{"rdma_tx_total", 9e5}}), of_two_nodes({{"rdma_tx_total", 11e5}})},
      {"fabric_errors", of_two_nodes({{"rdma_errors", 0.01}}), of_two_nodes({{"rdma_errors", 0}})},
      {"far_adapter", of_two_nodes({{"rdma_errors", 0}}, "1"), of_two_nodes({{"rdma_errors", 0}}, "0")},
      {"link_fault", of_document("link", {{"port", "p"}}, {{"state", "down"}}), of_document("link", {{"port", "p"}}, {{"state", "active"}, {"link_downs", "1"}})}};
}

std::vector<Case> workload_cases() {
  const Labels rank = {{"rank", "0"}};
  const auto first_token = [](double seconds) { return of_server({.ttft = {.p99 = Quantile{seconds}}, .ttft_target = 2}); };
  return {
      {"loss_nan", of_training({.nan_step = 7}), of_training({.loss = 1e30})},
      {"data_wait", of_training({.data_wait = 0.11}), of_training({.data_wait = 0.09})},
      {"busy_unproductive", of_training({.mfu = Mfu{0.29, "log"}}), of_training({.mfu = Mfu{0.31, "log"}})},
      {"mfu_contradicted", of_training({.mfu = Mfu{0.53, "log"}}), of_training({.mfu = Mfu{0.51, "log"}})},
      {"slow_responses", first_token(2.1), first_token(1.9)},
      {"kv_cache_full", of_server({.kv_cache = 0.91}), of_server({.kv_cache = 0.89})},
      {"failed_requests", of_server({.requests = 1000, .failures = 11}), of_server({.requests = 1000, .failures = 9})},
      {"nccl_socket_fallback", of_nccl({.networks = "Socket", .hosts = 2}), of_nccl({.networks = "Socket", .hosts = 1})},
      {"nccl_no_gpudirect", of_nccl({.links = 4, .direct_links = 3}), of_nccl({.links = 4, .direct_links = 4})},
      {"nccl_warnings", of_nccl({.warnings = 1}), of_nccl({.networks = "IB"})},
      {"collective_test_failed", of_all_reduce(1, "wrong results"), of_all_reduce(1)},
      {"slow_all_reduce", of_all_reduce(0.69), of_all_reduce(0.71)},
      {"slow_links", of_pairs(0.69), of_pairs(0.71)},
      {"hung_ranks", of_document("flight_record", rank, {{"waits/0", "5"}, {"operation/0", "all_reduce"}}), of_document("flight_record", rank, {{"completed/0", "5"}})},
      {"collective_timeout", of_document("timeout", rank, {{"operation", "ALLREDUCE"}, {"sequence", "5"}}), of_document("timeout", rank, {{"last_enqueued", "4"}})}};
}
// clang-format on

TEST(Findings, EachHasACaseAndANearMiss) {
  std::vector<Case> all;
  for (const auto& cases : {event_cases(), gpu_cases(), host_cases(), workload_cases()})
    all.insert(all.end(), cases.begin(), cases.end());
  expect_cases(ConditionRole::kFinding, all);
}

TEST(Findings, ARowWithoutARoleIsAStateOfTheVerdict) {
  const auto gpu = [](const Readings& readings) { return JobBuilder().gpu(readings).report().verdict.state; };
  const auto waits = [](double share) {
    return JobBuilder().host({{"cpu_time", 2}, {"cpu_pressure", share}}).report().verdict.state;
  };
  const auto server = [](double queued, double cache) {
    return judge_server({.most_waiting = 1, .queued_share = queued, .kv_cache = cache}, false, {}).state;
  };
  const std::map<std::string_view, std::pair<std::string, std::string>> cases = {
      {"unknown", {gpu({{"gpu_power", 300}}), gpu({{"gpu_power", 300}, {"gpu_utilization", 1}})}},
      {"throttled",
       {gpu({{"gpu_utilization", 1}, {"gpu_throttle_reasons", 0x40}}),
        gpu({{"gpu_utilization", 1}, {"gpu_throttle_reasons", 0x4}})}},
      {"contended", {waits(0.26), waits(0.24)}},
      {"overloaded", {server(0.26, 0), server(0.24, 0)}},
      {"light", {server(0, 0.44), server(0, 0.46)}}};
  using enum ConditionRole;
  for (const Condition& row : kConditions) {
    const auto lacks = [&](ConditionRole role) { return row.id_as(role).empty(); };
    if (!lacks(kFinding) || !lacks(kAlert) || !lacks(kCheck) || !lacks(kWaste)) continue;
    ASSERT_TRUE(cases.contains(row.id)) << row.id << " has no case";
    EXPECT_EQ(cases.at(row.id).first, row.id);
    EXPECT_NE(cases.at(row.id).second, row.id);
  }
}

}  // namespace
}  // namespace fw
