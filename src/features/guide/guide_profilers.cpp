#include "features/guide/guide.h"

namespace fw {

// clang-format off
std::span<const Profiler> guide_profilers() {
  static const Profiler profilers[] = {
      {"pytorch", "PyTorch profiler", "Which operators take the time, and how long each step waits for data.",
       {"from torch.profiler import profile, schedule, tensorboard_trace_handler",
        "with profile(schedule=schedule(skip_first=20, wait=1, warmup=2, active=5, repeat=1),",
        "             on_trace_ready=tensorboard_trace_handler(\"trace\")) as profiler:",
        "    for batch in loader:",
        "        train_step(batch)",
        "        profiler.step()"},
       {"Without profiler.step() it records nothing.",
        "with_stack and profile_memory slow the host enough to starve the GPU."}},
      {"nsys", "Nsight Systems", "A timeline of kernels, copies, collectives and host threads, and so the gaps.",
       {"nsys profile --trace=cuda,nvtx,osrt --delay=60 --duration=20 -o trace PROGRAM",
        "nsys stats trace.nsys-rep"},
       {"It ends the program when the duration is over, unless you add --kill=none.",
        "Under srun, put it after the launcher, with -o trace-%q{SLURM_PROCID}."}},
      {"ncu", "Nsight Compute", "What limits one kernel, down to its lines. Find that kernel with Nsight Systems first.",
       {"ncu --set full --kernel-name regex:NAME --launch-skip 100 --launch-count 3 -o kernel PROGRAM"},
       {"It replays each kernel dozens of times, so always limit the launches.",
        "Replaying a collective hangs: profile one GPU alone.",
        "ERR_NVGPUCTRPERM means that an administrator must open the counters to users."}},
      {"rocprofv3", "rocprofv3", "Kernels, copies and runtime calls on AMD GPUs.",
       {"rocprofv3 --runtime-trace --stats --output-format csv pftrace -d trace -- PROGRAM"},
       {"It traces from the start: run a few steps only, or add --collection-period 60:20:1.",
        "Counters (--pmc) make kernels run one at a time, so collect them in a run of their own."}},
      {"hpctoolkit", "HPCToolkit", "CPU and GPU time by call path, across the ranks of a compiled program.",
       {"hpcrun -e CPUTIME -e gpu=nvidia -t -o measurements PROGRAM    # gpu=amd on AMD",
        "hpcstruct measurements && hpcprof -o database measurements"},
       {"Build with -g beside your optimisation flags, and -lineinfo for CUDA."}},
      {"tau", "TAU", "Time in MPI, threads and GPU kernels for each rank, without rebuilding.",
       {"srun tau_exec -T mpi,cupti -cupti -ebs PROGRAM    # -T serial,cupti without MPI",
        "pprof"},
       {"-T must name a configuration that your site built.", "It writes a file for each thread of each rank."}},
      {"stacks", "flopwatch stacks", "The Python lines that take the time, by phase, rank and worker. flopwatch run records them.",
       {"flopwatch stacks", "flopwatch stacks --now"},
       {"It shows Python's frames, and nothing within native code."}},
      {"py-spy", "py-spy", "Where a Python process is that flopwatch does not watch, and with --native its C frames.",
       {"py-spy dump --pid PID", "py-spy record --subprocesses --idle --duration 30 -o flame.svg --pid PID"},
       {"Attaching needs the right to trace. If it is refused, start the job as py-spy record -- python ..."}},
  };
  return profilers;
}

std::span<const std::string_view> profiling_pitfalls() {
  static constexpr std::string_view pitfalls[] = {
      "Pause DCGM first where it runs: dcgmi profile --pause, and --resume afterwards. Before Hopper it holds the "
      "counters that profilers need. flopwatch shows a gap meanwhile.",
      "Capture a few steady steps. The first ones compile and allocate, and a whole run makes a trace too large to open.",
  };
  return pitfalls;
}
// clang-format on

}  // namespace fw
