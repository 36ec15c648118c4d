#include "formats/slurm/sacct_row.h"

#include <algorithm>

#include <cmath>
#include "core/base/text.h"
#include "core/base/units.h"
#include "formats/slurm/values.h"
#include "formats/text/local_time.h"

namespace fw {
namespace {

using Number = std::optional<double> AccountedRun::*;
constexpr double kNoValueAbove = 1e15;  // Slurm's blanks are near 2^64.

std::optional<double> if_measured(std::optional<double> value) {
  return value > 0.0 && value < kNoValueAbove ? value : std::nullopt;
}

// Large counts are shortened: 2K nodes.
std::optional<double> parse_count(std::string_view text) {
  const auto count = parse_byte_size(text);
  return count < kNoValueAbove ? count : std::nullopt;
}

void check(SacctRow& row, std::string_view value, bool was_read) {
  row.is_sound &= was_read || is_one_of(value, {"Unknown", "None", "INVALID", "N/A"});
}

template <std::string AccountedRun::* kField>
void text(SacctRow& row, std::string_view value) {
  row.*kField = value;
}

template <Number kField>
void count(SacctRow& row, std::string_view value) {
  check(row, value, (row.*kField = parse_count(value)).has_value());
}

template <Number kField>
void moment(SacctRow& row, std::string_view value) {
  check(row, value, (row.*kField = parse_slurm_time(value, row.times_are_utc)) || value == "0");
  row.times_are_local |= !row.times_are_utc && contains(value, ":");
}

template <Number kField>
void duration(SacctRow& row, std::string_view value) {
  check(row, value, (row.*kField = parse_slurm_seconds(value)).has_value());
}

void unused(SacctRow& /*row*/, std::string_view /*value*/) {}

void state(SacctRow& row, std::string_view value) {
  row.state = value.substr(0, value.find_first_of(" +"));
  row.is_sound &= std::ranges::all_of(row.state, [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; });
  if (row.state.starts_with("OUT_OF_ME")) row.state = "OUT_OF_MEMORY";
}

void exit_code(SacctRow& row, std::string_view value) {
  constexpr double kHighestStatus = 255;
  const std::size_t colon = value.find(':');
  const auto code = parse_number(value.substr(0, colon)), signal = parse_number(value.substr(colon + 1));
  check(row, value, code && signal);
  if (code >= 0.0 && code <= kHighestStatus) row.exit_code = code;
  if (colon != std::string_view::npos && signal >= 0.0 && signal <= kHighestStatus) row.signal = signal;
}

void time_limit(SacctRow& row, std::string_view value) {
  const auto minutes = parse_count(value);
  row.time_limit = minutes ? *minutes * 60 : parse_slurm_seconds(value);
  if (!row.time_limit) row.time_limit_word = value;
}

void node_list(SacctRow& row, std::string_view value) {
  if (value != "None assigned") row.node_list = value;
}

void cpu_part(SacctRow& row, std::string_view value) {
  row.cpu_parts = row.cpu_parts.value_or(0) + parse_slurm_seconds(value).value_or(0);
}
void largest_task(SacctRow& row, std::string_view value) {
  row.memory_peak = if_measured(parse_byte_size(value));
}
void tasks(SacctRow& row, std::string_view value) { row.tasks = parse_count(value); }
void exact_energy(SacctRow& row, std::string_view value) { row.energy = if_measured(parse_number(value)); }

// Unlike sizes, it is shortened in thousands.
void short_energy(SacctRow& row, std::string_view value) {
  const std::size_t power = std::string_view(" KMGT").find(value.back());
  if (row.energy) return;
  const auto number =
      parse_number(power == std::string_view::npos ? value : value.substr(0, value.size() - 1));
  if (number)
    row.energy = if_measured(*number * (power == std::string_view::npos ? 1 : std::pow(1e3, power)));
}

void usage_total(SacctRow& row, std::string_view value) {
  row.memory_total = if_measured(parse_byte_size(tres_entry(value, "mem").value_or("")));
  row.tasks_gpu_percent = parse_count(tres_entry(value, "gres/gpuutil").value_or(""));
  row.gpu_memory_peak = parse_count(tres_entry(value, "gres/gpumem").value_or(""));
}

void usage_max(SacctRow& row, std::string_view value) {
  row.largest_task_gpu_percent = parse_count(tres_entry(value, "gres/gpuutil").value_or(""));
  if (!row.memory_peak) largest_task(row, tres_entry(value, "mem").value_or(""));
}

using R = AccountedRun;
// Free text comes first, in the order in which it is likely to hold a delimiter.
constexpr bool kFreeText = true;

constexpr SacctColumn kColumns[] = {{"jobname", text<&R::name>, kFreeText},
                                    {"submitline", unused, kFreeText},
                                    {"constraints", unused, kFreeText},
                                    {"comment", unused, kFreeText},
                                    {"workdir", unused, kFreeText},
                                    {"admincomment", text<&R::admin_comment>, kFreeText},
                                    {"jobid", text<&R::scheduler_id>},
                                    {"jobidraw", text<&R::job_id>},
                                    {"sluid", text<&R::sluid>},
                                    {"cluster", text<&R::cluster>},
                                    {"user", text<&R::user>},
                                    {"group", text<&R::group>},
                                    {"account", text<&R::account>},
                                    {"partition", text<&R::partition>},
                                    {"qos", text<&R::qos>},
                                    {"reservation", text<&R::reservation>},
                                    {"state", state},
                                    {"exitcode", exit_code},
                                    {"nodelist", node_list},
                                    {"reqmem", text<&R::requested_memory>},
                                    {"reqtres", text<&R::requested_tres>},
                                    {"alloctres", text<&R::allocated_tres>},
                                    {"uid", count<&R::uid>},
                                    {"gid", count<&R::gid>},
                                    {"submit", moment<&R::submit>},
                                    {"eligible", moment<&R::eligible>},
                                    {"start", moment<&R::start>},
                                    {"end", moment<&R::end>},
                                    {"elapsed", duration<&R::elapsed>},
                                    {"elapsedraw", count<&R::elapsed>},
                                    {"timelimit", time_limit},
                                    {"timelimitraw", time_limit},
                                    {"nnodes", count<&R::nodes>},
                                    {"allocnodes", count<&R::nodes>},
                                    {"ncpus", count<&R::cpus>},
                                    {"alloccpus", count<&R::cpus>},
                                    {"reqcpus", count<&R::requested_cpus>},
                                    {"totalcpu", duration<&R::cpu_seconds>},
                                    {"usercpu", cpu_part},
                                    {"systemcpu", cpu_part},
                                    {"maxrss", largest_task},
                                    {"ntasks", tasks},
                                    {"consumedenergyraw", exact_energy},
                                    {"consumedenergy", short_energy},
                                    {"tresusageintot", usage_total},
                                    {"tresusageinmax", usage_max}};

// "12345", "12345_7", "12345+1", or a range of tasks that never ran: "12345_[1-3,7%2]".
bool names_jobs(std::string_view id) {
  constexpr std::size_t kBeyondAnyId = 24;
  id = id.substr(0, id.find("_["));
  return id.size() < kBeyondAnyId && is_slurm_id(id);
}

// A time in the hour that autumn repeats was read as its first pass. The run's length tells where that is
// wrong.
void settle_repeated_hour(SacctRow& row) {
  if (!row.start || !row.end) return;
  const auto to_repeat = [](double time) { return to_seconds(time_to_repeat(std::llround(time) * kSecond)); };
  const double surplus = *row.end - *row.start - row.elapsed.value_or(0);
  if (surplus < 0) {
    *row.end += to_repeat(*row.end);
  } else if (surplus > 0 && row.elapsed && surplus == to_repeat(*row.start)) {
    *row.start += surplus;
  }
}

}  // namespace

const SacctColumn* find_sacct_column(std::string_view title) {
  const std::string wanted = lower(trim(title.substr(0, title.find('%'))));
  const auto* found = std::ranges::find(kColumns, wanted, &SacctColumn::title);
  return found == std::end(kColumns) ? nullptr : found;
}

bool SacctRow::complete() {
  constexpr std::size_t kStartOfRange = 60;  // It tells an array's ranges apart, as they share no task.
  const bool is_shortened = contains(scheduler_id, "[") && scheduler_id.size() > kStartOfRange;
  for (std::string* id : {&job_id, &scheduler_id}) {
    const std::size_t dot = contains(*id, "[") ? std::string::npos : id->find('.');
    is_step |= dot != std::string::npos;
    if (id->ends_with(".batch")) tasks = 1;
    if (id->ends_with(".extern") && !tasks) tasks = 1;
    id->resize(std::min({id->size(), dot, kStartOfRange}));
  }
  // A range shares its raw id with one of the array's tasks.
  if (job_id.empty() || contains(scheduler_id, "[")) job_id = scheduler_id;
  if (scheduler_id.empty()) scheduler_id = job_id;
  if (is_shortened) scheduler_id += "...]";
  if (times_are_local) settle_repeated_hour(*this);
  if (!cpu_seconds) cpu_seconds = cpu_parts;
  if (!elapsed && start && end >= start) elapsed = *end - *start;
  const auto allocated = [&](std::string_view entry, double bare_unit = 1) {
    return if_measured(parse_byte_size(tres_entry(allocated_tres, entry).value_or(""), bare_unit));
  };
  if (!is_step && !allocated_tres.empty()) {
    TresGpus counted = tres_gpus(allocated_tres);
    gpus = counted.count;
    gpu_type = std::move(counted.type);
    memory = allocated("mem", kMiB);
    if (!cpus) cpus = allocated("cpu");
    if (!nodes) nodes = allocated("node");
    if (!energy) energy = allocated("energy");
  }
  return is_sound && names_jobs(job_id) && names_jobs(scheduler_id);
}

// Older versions of Slurm sum the tasks' last readings, which can be less than one task's peak.
std::optional<double> SacctRow::memory_of_all_tasks() const {
  if (!memory_peak || (memory_total >= memory_peak && tasks != 1.0)) return memory_total;
  const auto count = tasks || cpus != 1.0 ? tasks : cpus;
  return count > 0.0 ? std::optional(*memory_peak * *count) : std::nullopt;
}

void SacctRow::add_step(const SacctRow& step) {
  steps_cpu_seconds_ = steps_cpu_seconds_.value_or(0) + step.cpu_seconds.value_or(0);
  memory_peak = std::max(memory_peak, step.memory_peak);
  const auto all_tasks = step.memory_of_all_tasks();
  memory_total = std::max(memory_total, all_tasks);
  lacks_tasks_ |= step.memory_peak && !all_tasks;
  gpu_memory_peak = std::max(gpu_memory_peak, step.gpu_memory_peak);
  tasks_gpu_percent = std::max(tasks_gpu_percent, step.tasks_gpu_percent);
  largest_task_gpu_percent = std::max(largest_task_gpu_percent, step.largest_task_gpu_percent);
  energy = std::max(energy, step.energy);  // Steps that overlap measure the same nodes.
}

void SacctRow::settle() {
  // It reads 0 with -X, while steps run, and where nothing gathers it.
  cpu_seconds = is_live() ? std::nullopt : if_measured(cpu_seconds > 0.0 ? cpu_seconds : steps_cpu_seconds_);
  const auto percent = tasks_gpu_percent || gpus != 1.0 ? tasks_gpu_percent : largest_task_gpu_percent;
  if (percent && gpus > 0.0) gpu_utilization_peak = std::min(1.0, *percent / 100 / *gpus);
  if (!(gpus > 0.0)) gpu_memory_peak.reset();
  if (lacks_tasks_) memory_total.reset();
  // The tasks were not alike, or did not peak together.
  if (memory && memory_total > memory && memory_total > memory_peak) memory_total.reset();
  if (is_live()) {
    exit_code.reset();
    signal.reset();
    end.reset();
  }
}

}  // namespace fw
