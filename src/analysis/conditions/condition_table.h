#pragma once

#include <cstddef>
#include <iterator>

#include "analysis/conditions/condition.h"

// The one table of conditions. The guide, `alerts --rules`, `usage` and the manual list them in its order.
// A row without a role is a state of the verdict, which has its rule in analysis/verdict/.
namespace fw {
namespace condition_table {

using enum Severity;
using enum Topic;
using enum RaisedBy;
using enum WasteKind;

// clang-format off
inline constexpr const char
  *kAdministrators = "Tell the machine's administrators.",
  *kRerun = "The hardware is at fault, not your code. Tell the machine's administrators, and rerun elsewhere.",
  *kBroken = "The hardware is at fault, not the code. flopwatch health on the node shows what it needs.",
  *kDeadDriver = "Look at the node's kernel log. It probably needs a reboot.",
  *kSlower = "flopwatch report --window 30m shows what limits it now.",
  *kCheckLink = "Have the link checked before it fails.",
  *kScores = "flopwatch report shows the scorecard.";

inline constexpr Condition kConditions[] = {
  // Trends, which only an alert sees.
  {.id = "mfu_drop", .alert = {.meaning = "MFU or throughput is well under its rolling baseline", .advice = kSlower,
   .when = "MFU has stayed over 10% below its 12-hour median for 15 minutes"}},
  {.id = "mfu_zscore", .severity = kInfo, .alert = {.meaning = "A smaller drop, far outside the last hour's scatter", .advice = kSlower,
   .when = "MFU has stayed 4 to 10% low for 15 minutes, and that is over 3 times the last hour's scatter"}},
  {.id = "collective_time", .alert = {.meaning = "The moving average of a collective's time has risen", .advice = "Look for a straggler, or for a link with errors.",
   .when = "[A collective](ranks.md#collectives) has taken 25% longer than usual for 15 minutes"}},
  {.id = "temperature_drift", .alert = {.meaning = "A GPU has slowly grown hotter at the same power", .advice = "Have its cooling checked.",
   .when = "A GPU is 5 °C hotter than 3 to 12 hours before, at the same power"}},
  {.id = "link_error_drift", .alert = {.meaning = "A link's errors grow from hour to hour", .advice = kCheckLink,
   .when = "NVLink, PCIe or RDMA errors rose for three hours running, and doubled to at least 10 an hour"}},
  {.id = "scorecard_nvlink_crc_errors", .alert = {.meaning = "NVLink CRC errors an hour are past the scorecard's limit", .advice = kCheckLink}},
  {.id = "scorecard_memory_bandwidth", .alert = {.is_on = false, .meaning = "Memory bandwidth is under the scorecard's limit", .advice = kScores}},
  {.id = "scorecard_all_reduce", .alert = {.is_on = false, .meaning = "All-reduce is under the scorecard's limit", .advice = kScores}},
  {.id = "scorecard_mfu", .alert = {.is_on = false, .meaning = "MFU is under the scorecard's limit", .advice = kScores}},
  {.id = "scorecard_mbu", .alert = {.is_on = false, .meaning = "Bandwidth utilization is under the scorecard's limit", .advice = kScores}},
  {.id = "scorecard_data_loader", .alert = {.is_on = false, .meaning = "The data loader is under the scorecard's limit", .advice = kScores}},

  // GPUs that do nothing.
  {.id = "interactive_left_open", .waste = {.title = "An interactive session left open", .fix = "End the session when you leave, or ask for a short one. Run long work as a batch job."}},
  {.id = "unused_gpus", .topic = kIdle,
   .finding = {"GPUs did nothing. Info for a log, which may include other jobs' GPUs", "Ask for fewer GPUs, or start one process for each (torchrun --nproc-per-node)."},
   .waste = {.title = "Some GPUs busy, the others not", .fix = "Ask for fewer GPUs, or start one process for each (torchrun --nproc-per-node)."}},
  {.id = "never_used", .waste = {.title = "No GPU was ever used", .fix = "Make sure that the program finds the GPU, or ask for none."}},
  {.id = "gpu_went_idle", .topic = kIdle, .finding = {"A GPU stopped working for 3 minutes and a tenth of the run, or for an hour. Info for a server or a session",
   "Look for a worker that died, a wait, or a phase on the CPU that could be a job of its own."}},
  {.id = "unused_nodes", .topic = kIdle, .finding = {"Some nodes did nothing while others worked",
   "A program uses several nodes only if it is written to, and started on each. Otherwise ask for fewer."}},
  {.id = "gpu_idle", .alert = {.meaning = "An allocated GPU is idle", .advice = "Release it if it is not needed.", .when = "An allocated GPU stays under 5% utilization for an hour"}},
  {.id = "suspected_hang", .severity = kCritical, .topic = kHung,
   .finding = {"A GPU was in the state `hung`", "flopwatch stacks shows where each rank is, or else py-spy dump --pid PID. The culprit is the one that differs."},
   .alert = {.id = "hang", .meaning = "The ranks stand still, or GPUs look busy and do nothing", .advice = "flopwatch stacks shows where each rank is, or else py-spy dump --pid PID."},
   .waste = {.id = "hung", .title = "A job that hung", .fix = "Set a time-out on collectives, so that a hung job ends. Turn on alerts to hear of it."}},
  {.id = "hung_ranks", .severity = kCritical, .topic = kHung, .finding = {"[Stacks or dumps](ranks.md#hangs) show ranks that waited", "Look at their own output, and at their GPUs and nodes."}},
  {.id = "collective_timeout", .severity = kCritical, .topic = kHung, .finding = {"[The watchdog](ranks.md#hangs) stopped ranks that waited",
   "To be sure next time, set TORCH_FR_BUFFER_SIZE=2000 and TORCH_NCCL_DUMP_ON_TIMEOUT=1, and report the dumps."}},
  {.id = "idle_server", .waste = {.title = "A server without requests", .fix = "Run fewer replicas, or stop the server when nobody needs it."}},
  {.id = "pauses", .waste = {.title = "Start-up and phases without the GPU", .fix = "Move downloads, preprocessing and analysis into jobs that hold no GPU."}},
  {.id = "idle_unexplained", .waste = {.title = "GPUs without work, cause not recorded", .fix = "Record one such job with flopwatch run to see why."}},

  // GPUs that do little.
  {.id = "starved", .waste = {.kind = kSmallHours, .title = "A starved input pipeline", .fix = "Give the data loader more workers and cores, and read from a local disk."}},
  {.id = "frequent_checkpoints", .waste = {.kind = kSmallHours, .title = "GPUs waiting for checkpoints", .fix = "Save less often, or in the background."}},
  {.id = "host_code", .waste = {.kind = kSmallHours, .title = "GPUs waiting for Python", .fix = "flopwatch report names the line. Move its work out of the loop, or onto tensors."}},
  {.id = "small_model", .waste = {.kind = kSmallHours, .title = "A small model on a large GPU", .fix = "Use larger batches, a smaller GPU or a MIG slice, or run several at once."}},
  {.id = "low_utilization", .topic = kStarved, .finding = {"A working GPU's utilization was under 30%. Info for a server or a session", "Feed it faster, or move to a smaller or shared GPU."},
   .waste = {.kind = kSmallHours, .title = "Low utilization, cause not recorded", .fix = "Record one such job with flopwatch run to see what it waits for."}},
  {.id = "data_wait", .topic = kStarved, .finding = {"Steps waited for data a tenth of the time",
   "Use more loader workers, and cores for them, or make each sample cheaper to read and prepare."}},
  {.id = "tensor_cores_unused", .severity = kInfo, .topic = kPrecision, .finding = {"A GPU worked with idle Tensor Cores, and not in double precision",
   "If the work multiplies matrices, bf16 autocast or TF32 can make it several times faster."}},
  {.id = "unknown", .topic = kBusy},

  // Training and serving.
  {.id = "straggler", .topic = kStraggler, .history = "straggler", .finding = {"One rank or GPU [was slower than the others](ranks.md#stragglers)",
   "In a synchronous job every rank waits for it. Look at its data shard, loader and cores. If it is a pipeline's stage, say so with --pipeline-stages."},
   .alert = {.meaning = "A rank or a GPU lags its peers", .advice = "In a synchronous job every rank waits for it."},
   .waste = {.kind = kSmallHours, .title = "Ranks waiting for a slow one", .fix = "flopwatch report names the rank, and what sets it apart."}},
  {.id = "busy_unproductive", .topic = kMfu, .finding = {"Utilization was 80%, but MFU was under 30%. Info if MFU is estimated",
   "The rest goes to small or memory-bound kernels, communication and recomputation. Report a profile of a few steps to see which."}},
  {.id = "mfu_contradicted", .topic = kMfu, .finding = {"The job's MFU is 12 points above the counters' estimate",
   "Check its count of FLOPs and its peak: idle experts, padding and an FP8 run against the BF16 peak all read high."}},
  {.id = "steps_redone", .waste = {.kind = kLostHours, .title = "Steps that were done again after a restart", .fix = "Save checkpoints more often, and once more before the time limit (sbatch --signal)."}},
  {.id = "loss_nan", .severity = kCritical, .topic = kDivergence, .finding = {"The loss or the gradient norm stayed NaN or infinite. A warning if the loss recovered",
   "Steps after a NaN teach the model nothing. Go back to a checkpoint; try a lower learning rate, gradient clipping, or bf16 in place of fp16."},
   .waste = {.id = "diverged", .kind = kLostHours, .title = "Steps after the loss became NaN", .fix = "Stop the job when its loss is no longer finite."}},
  {.id = "overloaded", .topic = kServing},
  {.id = "light", .topic = kServing},
  {.id = "slow_responses", .topic = kServing, .finding = {"A server missed a latency target", "Add replicas, or admit fewer requests at once. The targets are settings."}},
  {.id = "kv_cache_full", .topic = kServing, .finding = {"A server ran out of KV cache", "Give it more memory, keep it in FP8, or allow shorter or fewer sequences."}},
  {.id = "failed_requests", .topic = kServing, .finding = {"A server failed 1% of requests", "The server's log says why."}},

  // Communication.
  {.id = "fabric_unused", .severity = kInfo, .topic = kCommunication, .finding = {"A multi-node job sent nothing over RDMA. A warning if the ordinary network was busy",
   "If the ranks exchange data, find out why not over RDMA: NCCL_DEBUG=INFO says NET/Socket in place of NET/IB."}},
  {.id = "nccl_socket_fallback", .topic = kCommunication, .finding = {"NCCL used TCP between nodes",
   "That is many times slower than RDMA. Check NCCL_IB_DISABLE and NCCL_IB_HCA, and that a container has /dev/infiniband and libibverbs."}},
  {.id = "nccl_no_gpudirect", .topic = kCommunication, .finding = {"NCCL used links without GPUDirect RDMA", "It needs nvidia-peermem or DMA-BUF, and an adapter near the GPU (NCCL_NET_GDR_LEVEL)."}},
  {.id = "nccl_warnings", .topic = kCommunication, .finding = {"NCCL printed warnings", "The first is usually the cause of the rest."}},
  {.id = "collective_test_failed", .topic = kCommunication, .finding = {"A run of nccl-tests failed", "Run them again with NCCL_DEBUG=INFO."}},
  {.id = "slow_all_reduce", .topic = kCommunication, .finding = {"A test reached under 70% of the link's rate", "NCCL_DEBUG=INFO shows which links it used."}},
  {.id = "slow_links", .topic = kCommunication, .finding = {"A test reached under 70% of the median of similar tests", kAdministrators}},
  {.id = "bad_affinity", .topic = kCommunication, .finding = {"A GPU's NUMA node has none of the job's cores", "Bind each rank beside its GPU: --gres-flags=enforce-binding under Slurm, or numactl."}},
  {.id = "far_adapter", .severity = kInfo, .topic = kCommunication, .finding = {"In a multi-node job, a GPU's NUMA node has no active RDMA port",
   "If an adapter there should be up, tell the machine's administrators."}},

  // The host, and what was asked of it. A rule puts its figure in place of {}.
  {.id = "cpu_throttled", .topic = kCpu, .finding = {"A CPU limit held the job back a fifth of the time", "Raise the limit, or run no more threads and workers than it allows."}},
  {.id = "contended", .topic = kCpu},
  {.id = "io_wait", .topic = kIo, .finding = {"A process waited for I/O for a fifth of the time", "Work from a local disk, and read fewer, larger files."}},
  {.id = "serial_program", .topic = kSerial, .finding = {"A job without GPUs used only one of its cores", "Ask for one core, or turn on its threads or worker processes."}},
  {.id = "too_many_cores", .topic = kSerial, .finding = {"The request was twice the [advice](advice.md), with 2 cores to spare", "Ask for {}."},
   .waste = {.kind = kHabit, .title = "Too many cores per GPU", .fix = "Ask for the cores that the job uses. The rest keep other jobs off the node's GPUs."}},
  {.id = "too_much_memory", .topic = kRequest, .finding = {"The request was twice the advice, with 512 MiB to spare", "Ask for {}: the job may start sooner, and leaves room for others."},
   .waste = {.kind = kHabit, .title = "Too much memory per GPU", .fix = "Ask for a quarter more than the peak. flopwatch summary gives the figure."}},
  {.id = "spread_over_nodes", .waste = {.kind = kHabit, .title = "Needless spreading over nodes", .fix = "Fill each node before taking another: set --nodes and --gpus-per-node."}},
  {.id = "time_limit_too_long", .severity = kInfo, .topic = kRequest,
   .finding = {"The limit was twice the advice, with 30 minutes to spare", "If the script ends here, {} would do, and fits into gaps in the queue."},
   .waste = {.kind = kHabit, .title = "Time limits far too long", .fix = "Ask for a little more than the job takes. It will start sooner."}},

  // Memory that runs out.
  {.id = "oom_kill", .severity = kCritical, .topic = kOutOfMemory, .finding = {"The kernel killed a process for lack of memory",
   "Ask for more memory, or use less: fewer loader workers, smaller batches."}},
  {.id = "memory_nearly_full", .topic = kOutOfMemory, .finding = {"The job used 92% of its memory", "Ask for more, or the kernel may kill the job."}},
  {.id = "memory_growing", .topic = kOutOfMemory, .finding = {"Memory would run out in a run twice as long, or before a running job's time limit",
   "Look for something that is kept on every step, such as a list of losses or a cache."}},
  {.id = "loader_copies_memory", .topic = kOutOfMemory, .finding = {"Forked workers copied a quarter of the job's memory, and 256 MiB, from their parent",
   "Reading a Python object writes to its reference count, so each worker ends with its own copy. Keep the dataset's lists and dicts in NumPy or Arrow arrays."}},
  {.id = "memory_low", .severity = kCritical, .alert = {.meaning = "A worker's memory is about to run out", .advice = "Save a checkpoint now.",
   .when = "A worker has used 92% of its memory for 2 minutes, or will run out within 30 minutes"}},
  {.id = "gpu_memory_low", .alert = {.meaning = "A GPU's memory keeps growing, and is about to run out", .advice = "Save a checkpoint, and look for tensors that are kept.",
   .when = "A GPU's memory keeps growing, and will run out within 30 minutes"}},
  {.id = "gpu_memory_nearly_full", .severity = kInfo, .topic = kOutOfMemory, .finding = {"A GPU's memory was 97% full",
   "Frameworks take memory ahead of need, so this may be harmless. If the job runs out, use smaller batches."}},
  {.id = "unified_memory_nearly_full", .topic = kOutOfMemory, .finding = {"[Memory that CPU and GPU share](machines.md#shared-memory) was 97% full",
   "Use smaller batches, have a server take less ahead of need, or stop other programs. Offloading to the CPU frees nothing here."}},

  // How a job's output says that it ended.
  {.id = "gpu_out_of_memory", .severity = kCritical, .topic = kOutOfMemory, .finding = {"The job [died](failures.md) for lack of GPU memory",
   "Use a smaller batch with gradient accumulation, shorter sequences, activation checkpointing or bf16, or shard the model over more GPUs."}},
  {.id = "exception", .severity = kCritical, .topic = kFailure, .finding = {"The job died with a traceback", "The output has its whole traceback."}},
  {.id = "cuda_error", .severity = kCritical, .topic = kFailure, .finding = {"The job died of a CUDA error",
   "CUDA_LAUNCH_BLOCKING=1 shows the call that failed. If it names ECC, or recurs only on one node, tell the machine's administrators."}},
  {.id = "signal", .severity = kCritical, .topic = kFailure, .finding = {"The job died of a signal",
   "Killed is most often the kernel, for lack of memory. For a crash, PYTHONFAULTHANDLER=1 shows where the program was."}},
  {.id = "shared_memory", .severity = kCritical, .topic = kFailure, .finding = {"The job ran out of shared memory", "Give the container a larger /dev/shm (--shm-size), or use fewer loader workers."}},
  {.id = "disk_full", .severity = kCritical, .topic = kFailure, .finding = {"The job ran out of disk space or quota", "Free some space or quota, or keep fewer checkpoints."}},
  {.id = "interrupted", .severity = kInfo, .topic = kFailure, .finding = {"SIGINT ended the job", "Someone pressed Ctrl-C, or sent SIGINT."}},
  {.id = "time_limit", .topic = kFailure, .finding = {"The job reached its time limit",
   "Work since the last checkpoint is lost. Ask for more time, or save one before the limit (sbatch --signal) and resume from it."}},
  {.id = "preempted", .topic = kFailure, .finding = {"The job was preempted", "Work since the last checkpoint is lost. Save them often, and resume from the latest."}},
  {.id = "cancelled", .severity = kInfo, .topic = kFailure, .finding = {"The job was cancelled. A warning if that was for [idleness](idle.md)", "sacct --format=State%30 shows by whom."}},
  {.id = "node_failure", .severity = kCritical, .topic = kFailure, .finding = {"A node failed", "The cluster is at fault, not your code. Run it again, from the last checkpoint."}},
  {.id = "earlier_failure", .finding = {"An earlier command of the job failed", "The job's state is that of its last command."}},

  // The hardware. A finding that is made from checks has the advice of the first.
  {.id = "driver", .check = {.when = "The driver gives errors, or no answer within `timeout`"}},
  {.id = "gpu_count", .drains = true, .check = {.when = "Fewer GPUs than `--gpus`, or than the node has had", .drains_if = "Unless all are missing"}},
  {.id = "link_fault", .topic = kHardware, .drains = true, .history = "link", .finding = {"Saved output shows [a faulty port](health.md#fabric). Critical if the hardware is to blame"},
   .check = {"link", "An InfiniBand port is down, is slower than before, or went down twice in 24 hours", "Unless the port was never up"}},
  {.id = "diagnostic_failed", .topic = kHardware, .drains = true, .finding = {"Saved output of `dcgmi diag` shows a failed test. Critical if the hardware is to blame"},
   .check = {"diagnostic", "A test of `--diag` fails", "Unless the set-up is to blame"}},
  {.id = "throttled", .topic = kHardware},
  {.id = "throttled_clocks", .topic = kHardware, .drains = true, .history = "throttling",
   .finding = {"A GPU was in the state `throttled`", "Tell the machine's administrators. One slow GPU holds back every rank."},
   .check = {"slowdown", "Heat, the power brake or other hardware slows a GPU", "If the driver gives no reason, only on the second check running"}},
  {.id = "gpu_lost", .severity = kCritical, .topic = kHardware, .drains = true, .finding = {"A GPU vanished", kRerun},
   .alert = {.by = kDevice, .meaning = "The driver has lost a GPU", .advice = kBroken}, .check = {.when = "The driver has lost a GPU"}},
  {.id = "gpu_recovery", .severity = kCritical, .topic = kHardware, .drains = true, .finding = {"A GPU needs a reset, or the node a reboot", kRerun},
   .alert = {.by = kDevice, .meaning = "The driver says that a GPU needs a reset, or the node a reboot", .advice = kBroken},
   .check = {.when = "The driver asks for a reset, a reboot or another recovery"}},
  {.id = "xid", .severity = kInfo, .topic = kHardware, .finding = {"An [Xid](health.md#xids) that blames neither the hardware nor a program. A warning on AMD", "NVIDIA's Xid catalogue says more."}},
  {.id = "xid_hardware", .severity = kCritical, .topic = kHardware, .drains = true, .finding = {"An Xid of the hardware", kRerun},
   .alert = {.by = kXid, .meaning = "An Xid or SXid of the hardware", .advice = kBroken, .when = "An Xid or SXid of the hardware. [Most](health.md#xids) call for a drain"},
   .check = {"xid", "The kernel's log has a serious [Xid](#xids) or [AMD error](amd.md#the-kernel-log)"}},
  {.id = "xid_user", .topic = kHardware, .finding = {"An Xid that programs usually cause", "This usually comes from the program. CUDA_LAUNCH_BLOCKING=1 or compute-sanitizer finds the kernel."},
   .alert = {.by = kXid, .meaning = "An Xid that a program caused"}},
  {.id = "xid_unknown", .alert = {.by = kXid, .meaning = "An Xid or SXid that is not in the catalogue"}},
  {.id = "gpu_memory_errors", .severity = kCritical, .topic = kHardware, .drains = true, .history = "ecc",
   .finding = {"An uncorrectable error, or a failed remap", "The hardware is at fault. Tell the machine's administrators, and rerun elsewhere."},
   .alert = {.id = "ecc_uncorrected", .by = kDevice, .meaning = "An uncorrectable memory error", .advice = kBroken},
   .check = {"ecc", "An uncorrectable memory error, or `corrected_errors` in a day. A tenth as many is a warning"}},
  {.id = "gpu_memory_wear", .topic = kHardware, .history = "ecc", .finding = {"A GPU corrected 100 memory errors, or set bad memory aside",
   "Results are not affected, but this often comes before a failure. Tell the machine's administrators."},
   .alert = {.id = "row_remap", .by = kDevice, .meaning = "Memory was set aside, or waits for it", .advice = "The GPU needs a reset when it is free."}},
  {.id = "row_remap_failed", .severity = kCritical, .drains = true, .history = "ecc", .alert = {.by = kDevice, .meaning = "Bad memory could not be set aside", .advice = kBroken},
   .check = {"row_remap", "Bad memory is not yet set aside, or the `retired_pages` limit is reached"}},
  {.id = "gpu_error_history", .topic = kHardware, .finding = {"A snapshot shows earlier uncorrectable errors", kAdministrators}},
  {.id = "gpu_link_errors", .topic = kHardware, .history = "link", .finding = {"A GPU's links corrected 100 errors, or had to recover", "That slows every transfer. Tell the machine's administrators."}},
  {.id = "fabric_errors", .topic = kHardware, .history = "link", .finding = {"An RDMA port's errors grew, or its link went down", "A bad cable or port slows every rank. Tell the machine's administrators."}},
  {.id = "device_health", .topic = kHardware, .finding = {"The vendor's tool calls a device unhealthy", kAdministrators}},
  {.id = "pcie", .drains = true, .history = "link", .check = {.when = "A GPU under load is not using all its PCIe lanes", .drains_if = "Only if it has had more"}},
  {.id = "nvlink", .drains = true, .history = "link", .check = {.when = "A GPU has fewer NVLinks than before, or than its peers"}},
  {.id = "mount", .check = {.when = "One of `mounts` is missing, read-only, full or hanging"}},
  {.id = "service", .check = {.when = "One of `services` is not running"}},

  // Readings that are missing, or not the job's alone.
  {.id = "driver_hung", .severity = kCritical, .drains = true, .alert = {.by = kOutage, .meaning = "The GPU driver does not answer", .advice = kDeadDriver,
   .when = "A call to the GPU driver does not return"}},
  {.id = "driver_failing", .severity = kCritical, .drains = true, .alert = {.by = kOutage, .meaning = "The GPU driver answers only with errors", .advice = kDeadDriver,
   .when = "A driver that had worked gives only errors"}},
  // A driver that never answered may be our own set-up's fault, so this one does not drain.
  {.id = "driver_unavailable", .severity = kCritical, .alert = {.by = kOutage, .meaning = "The agent cannot start the GPU driver or its tool",
   .advice = "The node's GPUs are not watched. flopwatch doctor on the node says more.", .when = "The agent cannot start the driver or its tool"}},
  {.id = "source_stalled", .finding = {"A source of readings did not answer", "Its readings are missing for that time. A driver or filesystem that stalls may stall the job too."},
   .alert = {.by = kOutage, .meaning = "Another source of readings does not answer", .advice = "Its readings are missing. A filesystem that stalls may stall the jobs too.",
   .when = "Another source does not answer, such as a filesystem or the BMC"}},
  {.id = "agent_silent", .severity = kCritical, .alert = {.by = kOutage, .meaning = "Nothing comes from a node's agent, which was not stopped",
   .advice = "The node or its agent is down, or cannot reach the store. Nothing on it is watched.",
   .when = "A node's agent has missed five samples"}},
  {.id = "store_absent", .severity = kCritical, .alert = {.by = kOutage, .meaning = "The store cannot be read or written",
   .advice = "Check that it is mounted or running. Agents keep their recordings until their spools are full.",
   .when = "An agent cannot write to the store, or `--watch` cannot read it. `--once` reports that at once"}},
  {.id = "driver_error", .finding = {"The GPU driver gave an error", "Its readings are missing. flopwatch doctor says more."}},
  {.id = "driver_released", .severity = kInfo, .finding = {"The agent [let go of the driver](health.md#resets-and-driver-upgrades)", "The GPUs' readings are missing until the agent took the driver up again."}},
  {.id = "exporter_error", .finding = {"dcgm-exporter could not be read", "Its readings are missing for that time. flopwatch doctor --dcgm-exporter URL tests it."}},
  {.id = "scrape_error", .finding = {"A server's metrics could not be read", "Its figures are missing for that time. Check the address; SGLang needs --enable-metrics."}},
  {.id = "recorder_crashed", .finding = {"The recorder died, so readings are missing", "The job was not affected. flopwatch doctor says more."}},
  {.id = "gpu_not_found", .finding = {"A GPU that the job was given was not found", "flopwatch doctor lists the GPUs."}},
  {.id = "gpu_shared", .finding = {"Another job's process was on the GPU", "Its figures are those of the whole GPU, the other job's work included."}},
};
// clang-format on

}  // namespace condition_table

using condition_table::kConditions;

// Past the table's end if there is none.
constexpr std::size_t row_of_condition(ConditionRole role, std::string_view id) {
  std::size_t row = 0;
  while (row < std::size(kConditions) && (id.empty() || kConditions[row].id_as(role) != id)) ++row;
  return row;
}

template <ConditionRole kRole>
consteval ConditionId<kRole>::ConditionId(const char* id)
    : condition_(&kConditions[row_of_condition(kRole, id)]) {
  if (name() != id) throw "the table has no such id";
}

}  // namespace fw
