#include "fuzz/targets.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "analysis/rules/expression.h"
#include "cli/options/listen_address.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "core/job/command_line.h"
#include "formats/amd/gpu_metrics.h"
#include "formats/inference/server_page.h"
#include "formats/kernel/cgroup.h"
#include "formats/kernel/kernel_log.h"
#include "formats/kernel/proc.h"
#include "formats/kubernetes/pod.h"
#include "formats/kubernetes/pod_resources.h"
#include "formats/prometheus/api_reply.h"
#include "formats/slurm/hostlist.h"
#include "formats/slurm/jobstats_config.h"
#include "formats/slurm/js1.h"
#include "formats/slurm/sacct_reader.h"
#include "formats/slurm/scontrol.h"
#include "formats/slurm/values.h"
#include "formats/text/timestamp.h"
#include "formats/training/transformer.h"
#include "fuzz/conversations.h"
#include "fuzz/python_memory.h"
#include "os/net/url.h"
#include "query/report/report.h"
#include "query/series/series_view.h"
#include "render/report/report.h"
#include "render/report/report_text.h"
#include "render/series/series.h"
#include "server/parameters.h"
#include "sources/host/processes/ancestry.h"
#include "store/files/log_store.h"
#include "store/folder/bundle.h"
#include "store/ledger/store_with_ledger.h"
#include "store/recording/frame.h"

namespace fw::test {
namespace {

template <class... Results>
void ignore(const Results&... /*results*/) {}

void report_on(Store& store, const Job& job) {
  static const Rules rules;
  const auto range = resolve_range(job, {}, job.ending.time);
  const auto report = range ? build_report(store, job, *range, rules) : range.error();
  if (report) ignore(report_json(*report), report_text(*report, {}, true));
  const auto view =
      range ? build_series_view(store, job, *range,
                                {.metrics = {&Key("gpu_power").metric(), &Key("gpu_energy").metric(),
                                             &Key("train_loss").metric()}},
                                rules)
            : range.error();
  if (view) ignore(series_json(*view));
}

// Every kind of log, told from its content. Past 64 values, a table is condensed.
void logs(std::string_view bytes) {
  const Fd file(::memfd_create("log", 0));
  const bool is_odd = bytes.size() % 2 == 1;
  if (!write_all(file.get(), bytes)) std::abort();
  auto store = LogStore::read(
      {fmt::format("/proc/self/fd/{}", file.get())},
      {.interval = is_odd ? std::optional(kSecond) : std::nullopt, .most_values = is_odd ? 64U : 1U << 20});
  if (store) report_on(*store, store->job());
}

void accounting(std::string_view bytes) {
  UnrecordedJobStore store;
  SacctReader reader({}, [&](const AccountedRun& run) {
    report_on(store, store.add(run));
    return Result<void>();
  });
  if (is_sacct_output(bytes, {}) && reader.feed(bytes)) ignore(reader.finish());
}

// Checksums would keep the fuzzer out, so it gives a type, two bytes of length and a payload for each frame.
void recordings(std::string_view bytes) {
  ignore(BundleStore::of_bytes(std::string(bytes), "bundle", 0), decode<KeptJob>(bytes),
         decode<JobPage>(bytes));
  std::string recording, bundle;
  append_file_header(recording);
  while (bytes.size() >= 3) {
    const std::string_view payload =
        bytes.substr(3, static_cast<unsigned char>(bytes[1]) | static_cast<unsigned char>(bytes[2]) << 8);
    append_frame(recording, static_cast<FrameType>(bytes[0]), payload);
    bytes.remove_prefix(3 + payload.size());
  }
  ignore(write_bundle(
      "job", {"a.fwr"}, [&](const std::string&) { return Result(recording); },
      [&](std::string_view more) {
        bundle += more;
        return Result<void>();
      }));
  if (auto store = BundleStore::of_bytes(bundle, "bundle", 0)) report_on(*store, store->folder().job);
}

void settings(std::string_view bytes) {
  Settings read;
  std::vector<std::string> problems;
  apply_settings_text(bytes, "settings", read, problems);
  ignore(convert_jobstats_config(bytes));
}

void replies(std::string_view bytes) {
  ignore(parse_api_reply(bytes), parse_pod_list(bytes), parse_pod_change(bytes), parse_pod_resources(bytes),
         parse_device_identities(bytes), parse_allocatable_devices(bytes), parse_node_change(bytes),
         parse_ray_origin(bytes), parse_scontrol_job(bytes, "1", "n1"), decode_js1(bytes),
         read_model_config(bytes));
  if (const auto summary = parse_jobstats_json(bytes))
    ignore(total_up(*summary), indented_jobstats_json(*summary));
  ServerPage page;
  for (const std::string_view line : split(bytes, '\n')) page.take(line);
  ignore(page.readings());
}

void kernel(std::string_view bytes) {
  ignore(parse_process_stat(bytes), number_field(bytes, "MemTotal"), count_cpu_list(bytes),
         parse_pressure_seconds(bytes), parse_machine_ticks(bytes), parse_diskstats(bytes),
         parse_net_dev(bytes), locate_cgroup("cpu", bytes, bytes), parse_cpu_quota(bytes),
         parse_memory_limit(bytes), parse_memory_stat(bytes, true), parse_block_operations(bytes),
         parse_block_bytes(bytes), parse_gpu_metrics(bytes), parse_pids(bytes));
  KernelLog log;
  for (const std::string_view line : split(bytes, '\n'))
    log.take(line, read_kernel_stamp(line, 20'000 * kDay).value_or(KernelStamp()).time, "n1");
}

void typed(std::string_view bytes) {
  ignore(parse_duration(bytes), Schedule::parse(bytes), parse_byte_size(bytes), parse_instant(bytes, 0),
         Url::parse(bytes), parse_query(bytes), expand_hostlist(bytes), expand_numbers(bytes),
         parse_quantity(bytes), parse_slurm_time(bytes), parse_slurm_seconds(bytes), tres_gpus(bytes),
         ColumnChoices::parse(bytes), evaluate_expression(std::string(bytes), {{"job", {{"gpus", 1.0}}}}));
  ignore(parse_prune_age(bytes), parse_store_size(bytes), parse_listen_address(bytes));
  const Labels query = parse_query(bytes);
  ignore(range_in(query), series_request_in(query), search_in(query), usage_request_in(query));
  std::vector<std::string> command;
  for (const std::string_view word : split(bytes, '\n')) command.emplace_back(word);
  if (!command.empty()) ignore(masked_command(command), default_job_name(command), guess_job_kind(command));
  if (printable(printable(bytes)) != printable(bytes)) std::abort();
}

constexpr FuzzTarget kTargets[] = {{"logs", logs},
                                   {"accounting", accounting},
                                   {"recordings", recordings},
                                   {"settings", settings},
                                   {"replies", replies},
                                   {"kernel", kernel},
                                   {"typed", typed},
                                   {"conversations", conversations},
                                   {"python_memory", python_memory}};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() { return kTargets; }

}  // namespace fw::test
