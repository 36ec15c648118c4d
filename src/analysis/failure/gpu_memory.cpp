#include "analysis/failure/gpu_memory.h"

#include <algorithm>
#include <string>
#include <vector>

#include "analysis/failure/find_failure.h"
#include "core/base/units.h"

namespace fw {
namespace {

constexpr const char* kUseLess =
    "Use a smaller batch with gradient accumulation, shorter sequences, activation checkpointing or bf16, or "
    "shard the model over more GPUs.";

// "2.00 GiB", "2.99GiB" or "512 bytes", at the start of `text`.
std::optional<double> size_starting(std::string_view text) {
  const auto number = parse_number(take_run(text, [](char c) { return is_digit(c) || c == '.'; }));
  text = trim(text);
  const std::string_view unit = take_run(text, is_letter);
  double scale = 1;
  for (const std::string_view name : {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}) {
    if (number && (unit == name || unit == "bytes")) return *number * scale;
    scale *= kKiB;
  }
  return std::nullopt;
}

std::optional<double> size_after(std::string_view text, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const std::size_t at = text.find(key); at != std::string_view::npos)
      return size_starting(text.substr(at + key.size()));
  }
  return std::nullopt;
}

std::optional<double> size_before(std::string_view text, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    const std::size_t at = text.find(key);
    const std::vector<std::string_view> before = words(text.substr(0, at));
    if (at != std::string_view::npos && before.size() >= 2)
      return size_starting(text.substr(before[before.size() - 2].data() - text.data()));
  }
  return std::nullopt;
}

struct MemoryCourse {
  double early = 0, late = 0, peak = 0;  // `late` is just before the end.
  Millis length = 0;
  bool grew = false, was_level = false;
};

double median_of(PointSpan points) {
  std::vector<double> values;
  for (const Point& point : points) values.push_back(point.value);
  return median(std::move(values)).value_or(0);
}

std::optional<MemoryCourse> course_of(PointSpan points, double capacity) {
  constexpr double kInUse = 0.25, kMuch = 0.1, kLittle = 0.03;
  constexpr std::size_t kParts = 4, kFewestPoints = 6;
  if (points.empty()) return std::nullopt;
  MemoryCourse course{.peak = std::ranges::max(points, {}, &Point::value).value};
  // Before the model is loaded, and after the program has died, the memory is free.
  while (points.back().value < kInUse * course.peak) points = points.first(points.size() - 1);
  while (points.front().value < kInUse * kInUse * course.peak) points = points.subspan(1);
  if (points.size() < kFewestPoints) return std::nullopt;
  course.length = points.back().time - points.front().time;
  // The first fifth is left to warming up, and the last sample may hold the spike.
  const PointSpan settled = points.subspan(points.size() / 5, points.size() - points.size() / 5 - 1);
  std::vector<double> levels;
  for (std::size_t part = 0; part < kParts; ++part) {
    const std::size_t from = settled.size() * part / kParts, to = settled.size() * (part + 1) / kParts;
    levels.push_back(median_of(settled.subspan(from, to - from)));
  }
  course.early = levels.front();
  course.late = levels.back();
  // Loading the model and then the optimizer is one rise or two. A leak goes on, until the memory is full.
  std::size_t rises = 0;
  for (std::size_t i = 1; i < settled.size(); ++i) rises += settled[i].value > settled[i - 1].value ? 1 : 0;
  const auto is_up = [&](std::size_t part) {
    return levels[part] > levels[part - 1] + kLittle * capacity / 3;
  };
  course.grew = std::ranges::is_sorted(levels) && rises >= 3 && is_up(1) + is_up(2) + is_up(3) >= 2 &&
                course.late - course.early >= kMuch * capacity;
  const auto [least, most] = std::minmax({levels[0], levels[1], levels[2]});
  course.was_level = most - least <= kLittle * capacity;
  return course;
}

void say(JobFailure& failure, std::string why, std::string advice) {
  failure.evidence.push_back(std::move(why));
  failure.advice.push_back(std::move(advice));
}

// Returns whether the message alone settles it.
bool explain_by_message(const AllocatorReport& told, JobFailure& failure) {
  constexpr double kMuchUnallocated = 0.05, kMuchOutside = 0.25, kContextAndLibraries = 3 * kGiB;
  if (!told.requested || !told.capacity) return false;
  if (*told.requested > *told.capacity) {
    say(failure,
        fmt::format("The need spiked: one request was for {}, more than the whole {}.",
                    byte_size(*told.requested), byte_size(*told.capacity)),
        "Check the shapes on that line for an unintended broadcast, or do its work in pieces.");
    return true;
  }
  if (told.unallocated >= std::max(*told.requested, kMuchUnallocated * *told.capacity)) {
    say(failure,
        fmt::format("The memory was fragmented: PyTorch held {} unused, but not {} in one piece.",
                    byte_size(*told.unallocated), byte_size(*told.requested)),
        "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, or pad batches to a few sizes.");
    return true;
  }
  if (told.allowed && told.free > *told.requested) {
    say(failure,
        fmt::format("{} was free, but the process was allowed only {}.", byte_size(*told.free),
                    byte_size(*told.allowed)),
        "Raise the fraction given to torch.cuda.set_per_process_memory_fraction.");
    return true;
  }
  if (!told.free || !told.allocated || !told.unallocated) return false;
  const double outside = *told.capacity - *told.free - *told.allocated - *told.unallocated;
  if (outside < std::max(kContextAndLibraries, kMuchOutside * *told.capacity) ||
      outside + *told.free < *told.requested)
    return false;
  say(failure,
      fmt::format("{} of the {} was held by other processes, or outside PyTorch.", byte_size(outside),
                  byte_size(*told.capacity)),
      "See what else uses that device (flopwatch top), and that each rank chooses its own.");
  failure.retry.reset();
  return true;
}

void explain_growth(const MemoryCourse& course, const Vendor& vendor, JobFailure& failure) {
  say(failure,
      fmt::format(fmt::runtime(vendor.phrase("The GPU's memory grew through the run, from {} to {} in {}.")),
                  byte_size(course.early), byte_size(course.peak), format_duration(course.length)),
      "Look for tensors that are kept from step to step, such as total += loss or a list of outputs: keep "
      "loss.item() or .detach().cpu(). A smaller batch only puts it off.");
}

}  // namespace

AllocatorReport read_allocator_report(std::string_view message) {
  AllocatorReport told{
      .requested = size_after(message, {"Tried to allocate ", "trying to allocate ", "request for "}),
      .capacity = size_after(message, {"total capacity of ", "total capacty of "}),
      .free = size_before(message, {" is free", " free;", " free)"}),
      .allocated = size_before(message, {" is allocated by PyTorch", " already allocated"}),
      .unallocated = size_before(message, {" is reserved by PyTorch but unallocated", " cached)"}),
      .allowed = size_before(message, {" allowed;"})};
  if (!told.capacity) told.capacity = size_before(message, {" total capacity"});
  if (const auto reserved = size_before(message, {" reserved in total"}); reserved && told.allocated)
    told.unallocated = *reserved - *told.allocated;
  return told;
}

void explain_gpu_memory(const EndEvidence& end, const ProgramError& error, JobFailure& failure) {
  constexpr double kNearlyFull = 0.9, kLargeRequest = 0.1, kWarmingSteps = 2;
  const Vendor& vendor = end.job.vendor();
  const AllocatorReport told = read_allocator_report(error.message);
  const GpuAssessment* gpu = fullest_gpu(end.job);
  const auto capacity = told.capacity ? told.capacity
                        : gpu         ? gpu->metrics.max("gpu_memory_total")
                                      : std::nullopt;
  // XLA takes its memory at the start, so the GPU's readings say nothing of its use.
  const bool is_preallocated = contains_any(
      error.message + error.type, {"RESOURCE_EXHAUSTED", "Resource exhausted", "JaxRuntime", "XlaRuntime"});
  const auto course = capacity && !is_preallocated ? course_of(end.gpu_memory, *capacity) : std::nullopt;
  const std::string request =
      told.requested ? fmt::format("a request for {}", byte_size(*told.requested)) : "";
  const bool is_large = capacity && told.requested >= kLargeRequest * *capacity;
  const auto steps = end.job.workload.training ? end.job.workload.training->last_step : std::nullopt;

  if (explain_by_message(told, failure)) return;
  if (course && course->grew) return explain_growth(*course, vendor, failure);
  const bool was_level = course && course->was_level;
  if (was_level && course->early >= kNearlyFull * *capacity && !is_large) {
    say(failure,
        fmt::format("The memory was nearly full all along, at {} of {}{}.", byte_size(course->early),
                    byte_size(*capacity), request.empty() ? "" : ", and " + request + " did not fit"),
        vendor.phrase(kUseLess));
  } else if (was_level || (is_large && steps > kWarmingSteps)) {
    say(failure,
        fmt::format("The need spiked: {}, and then {} did not fit.",
                    was_level
                        ? fmt::format("use stood at {} of {}", byte_size(course->early), byte_size(*capacity))
                        : "the steps before had room",
                    request.empty() ? "something" : request),
        "See what was larger there, such as a long sample, an evaluation without torch.no_grad() or the "
        "first full step. Cap its size, or use a smaller batch.");
  } else {
    if (!request.empty())
      failure.evidence.push_back(fmt::format(
          "There was no room for {}{}.", request,
          told.allocated && capacity
              ? fmt::format(", with {} of {} in tensors", byte_size(*told.allocated), byte_size(*capacity))
              : ""));
    failure.advice.push_back(vendor.phrase(kUseLess));
    if (is_preallocated)
      failure.advice.emplace_back(
          "JAX uses only 75% of the memory, unless XLA_PYTHON_CLIENT_MEM_FRACTION says more.");
  }
}

}  // namespace fw
