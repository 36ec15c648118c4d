#include "formats/output/error_signs.h"

#include <algorithm>
#include <charconv>

#include "core/base/text.h"
#include "core/job/secrets.h"
#include "core/job/signal_names.h"

namespace fw {
namespace {

struct ErrorSign {
  std::string_view text;
  CrashKind kind;
};

// The first that fits counts.
constexpr ErrorSign kErrorSigns[] = {
    {"CUDA out of memory", CrashKind::kGpuOutOfMemory},
    {"HIP out of memory", CrashKind::kGpuOutOfMemory},
    {"NPU out of memory", CrashKind::kGpuOutOfMemory},
    {"XPU out of memory", CrashKind::kGpuOutOfMemory},
    {"MLU out of memory", CrashKind::kGpuOutOfMemory},
    {"CUDA error: out of memory", CrashKind::kGpuOutOfMemory},
    {"HIP error: out of memory", CrashKind::kGpuOutOfMemory},
    {"CUDA driver error: out of memory", CrashKind::kGpuOutOfMemory},
    {"CUDA_ERROR_OUT_OF_MEMORY", CrashKind::kGpuOutOfMemory},
    {"CUBLAS_STATUS_ALLOC_FAILED", CrashKind::kGpuOutOfMemory},
    {"RESOURCE_EXHAUSTED: Out of memory allocating", CrashKind::kOutOfMemory},  // XLA's words on a CPU.
    {"RESOURCE_EXHAUSTED: Out of memory", CrashKind::kGpuOutOfMemory},
    {"Resource exhausted: Out of memory", CrashKind::kGpuOutOfMemory},
    {"Failed to allocate request for", CrashKind::kGpuOutOfMemory},
    {"OOM when allocating tensor", CrashKind::kGpuOutOfMemory},
    {" has a total capac", CrashKind::kGpuOutOfMemory},
    {"torch.OutOfMemoryError", CrashKind::kGpuOutOfMemory},
    {"cuda.OutOfMemoryError", CrashKind::kGpuOutOfMemory},
    {"cupy.cuda.memory.OutOfMemoryError", CrashKind::kGpuOutOfMemory},
    {"CUDA error: ", CrashKind::kCudaError},
    {"CUDA driver error: ", CrashKind::kCudaError},
    {"HIP error: ", CrashKind::kCudaError},
    {"cuDNN error: ", CrashKind::kCudaError},
    {"CUDA_ERROR_", CrashKind::kCudaError},
    {"insufficient shared memory", CrashKind::kSharedMemory},
    {"out of shared memory", CrashKind::kSharedMemory},
    {"unable to allocate shared memory", CrashKind::kSharedMemory},
    {"</torch_", CrashKind::kSharedMemory},  // PyTorch's workers share tensors through files of that name.
    {"No space left on device", CrashKind::kDiskFull},
    {"Disk quota exceeded", CrashKind::kDiskFull},
    {"File too large", CrashKind::kDiskFull},
    // torch.save does not pass on why a write failed.
    {"PytorchStreamWriter failed writing", CrashKind::kDiskFull},
    {"] . unexpected pos ", CrashKind::kDiskFull},
    {"DefaultCPUAllocator: ", CrashKind::kOutOfMemory},
    {"std::bad_alloc", CrashKind::kOutOfMemory},
    {"Cannot allocate memory", CrashKind::kOutOfMemory},
    {"collective operation timeout", CrashKind::kCollectiveTimeout},
    {"ms for recv operation to complete", CrashKind::kCollectiveTimeout},
    {"ms for send operation to complete", CrashKind::kCollectiveTimeout},
    {"failed to pass monitoredBarrier", CrashKind::kCollectiveTimeout},
    {"store based barrier", CrashKind::kCollectiveTimeout},
    {"seconds waiting for clients", CrashKind::kCollectiveTimeout},
    {"wait timeout after", CrashKind::kCollectiveTimeout},
    {"Connection closed by peer", CrashKind::kLostPeer},
    {"remote process exited", CrashKind::kLostPeer},
    {"NCCL communicator was aborted", CrashKind::kLostPeer},
    {"DistNetworkError: Failed to recv", CrashKind::kLostPeer},
    {"DistNetworkError: Connection reset", CrashKind::kLostPeer},
    {"DistNetworkError: Broken pipe", CrashKind::kLostPeer},
    {"ChildFailedError", CrashKind::kChildFailed},
    {"ProcessRaisedException", CrashKind::kChildFailed},
    {"ProcessExitedException", CrashKind::kChildFailed},
    {"CalledProcessError", CrashKind::kChildFailed},
    {"BrokenProcessPool", CrashKind::kChildFailed},
    {"exited unexpectedly", CrashKind::kChildFailed}};

CrashKind kind_told_by(std::string_view line, std::string_view type) {
  const auto* sign =
      std::ranges::find_if(kErrorSigns, [&](const ErrorSign& one) { return contains(line, one.text); });
  // A file of that name also fails for lack of descriptors.
  if (sign != std::end(kErrorSigns) && !contains(line, "Too many open files")) return sign->kind;
  if (type.ends_with("MemoryError")) return CrashKind::kOutOfMemory;
  if (type.ends_with("Interrupt")) return CrashKind::kInterrupted;
  return contains(line, "gloo") && contains_any(line, {"Connection reset by peer", "Broken pipe"})
             ? CrashKind::kLostPeer
             : CrashKind::kException;
}

std::optional<int> signal_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const SignalName* named = signal_starting(line.substr(at + key.size()));
  return named ? named->number : integer_after(line, key);
}

// A parent's word of the signal that its child died of, or torchrun's of its own.
std::optional<int> signal_told_by(std::string_view line) {
  for (const std::string_view key :
       {"is killed by signal: ", " terminated with signal ", " died with <Signals.", " got signal: "}) {
    if (const auto signal = signal_after(line, key)) return signal;
  }
  return std::nullopt;
}

}  // namespace

std::optional<int> integer_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(line.substr(at + key.size()));
  int number = 0;
  const auto read = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  return read.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::string kept_text(std::string_view text) {
  constexpr std::size_t kKept = 800;  // PyTorch's figures on memory all fit.
  const std::string masked = mask_secrets(text.substr(0, 2 * kKept));
  return printable(trim(std::string_view(masked).substr(0, kKept)));
}

std::string_view dotted_name(std::string_view line) {
  const auto belongs = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
  const std::string_view name = line.substr(0, std::ranges::find_if_not(line, belongs) - line.begin());
  const bool stands_alone = name.size() == line.size() || line[name.size()] == ':';
  return stands_alone && !name.empty() && !is_digit(name[0]) && !name.ends_with('.') ? name : "";
}

bool is_named_like_error(std::string_view name) {
  return name.ends_with("Error") || name.ends_with("Exception") || name.ends_with("Interrupt");
}

ProgramError death_by_signal(int signal, std::string_view line) {
  return {.kind = signal == SIGINT ? CrashKind::kInterrupted : CrashKind::kSignal,
          .message = kept_text(line),
          .signal = signal};
}

ProgramError error_told_by(std::string_view line, std::string_view type) {
  ProgramError error{.kind = kind_told_by(line, type), .type = kept_text(type), .message = kept_text(line)};
  if (error.kind == CrashKind::kException || error.kind == CrashKind::kChildFailed)
    error.signal = signal_told_by(line);
  if (error.signal) error.kind = error.signal == SIGINT ? CrashKind::kInterrupted : CrashKind::kSignal;
  error.is_in_loader_worker = contains_any(
      line, {"DataLoader worker (pid", " in DataLoader worker process", "encountered in worker"});
  if (type.ends_with("ProcessExitedException")) {
    error.rank = integer_after(line, ": process ");
    error.exit_code = integer_after(line, " with exit code ");
  }
  return error;
}

}  // namespace fw
