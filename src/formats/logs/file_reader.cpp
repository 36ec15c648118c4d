#include "formats/logs/file_reader.h"

#include <utility>

#include "formats/nccl/flight_record.h"
#include "formats/nccl/pickle.h"

namespace fw {

FileReader::FileReader(LogOptions options, ColumnChoices choices, std::string file_name)
    : options_(std::move(options)),
      file_name_(std::move(file_name)),
      text_(options_, std::move(choices)),
      scalars_(options_),
      events_([this](const StepRecord& record) { scalars_.take(record, "TensorBoard"); }) {}

Result<void> FileReader::decide() {
  kind_ = starts_event_file(held_) ? Kind::kEvents : Pickle::starts(held_) ? Kind::kPickle : Kind::kText;
  return feed(std::exchange(held_, {}));
}

Result<void> FileReader::feed(std::string_view bytes) {
  constexpr std::size_t kEnoughToTell = 12, kLargestPickle = std::size_t{256} << 20;
  if (kind_ == Kind::kText) return text_.feed(bytes);
  if (kind_ == Kind::kEvents) {
    events_.feed(bytes, scalars_.losses);
    return {};
  }
  held_.append(bytes);
  if (held_.size() > kLargestPickle) return fail("the pickle is larger than {} MiB", kLargestPickle >> 20);
  return kind_ == Kind::kUndecided && held_.size() >= kEnoughToTell ? decide() : Result<void>();
}

Result<GpuLog> FileReader::finish() {
  if (auto decided = kind_ == Kind::kUndecided ? decide() : Result<void>(); !decided) return decided.error();
  if (kind_ == Kind::kText) return text_.finish();
  if (kind_ == Kind::kPickle) {
    auto record = read_flight_record(held_, file_name_);
    return record ? Result(GpuLog::of_documents({std::move(*record)})) : record.error();
  }
  if (!scalars_.has_found()) return fail("the event file holds no scalar");
  if (events_.is_inside_record()) ++scalars_.losses[loss::kUnfinishedLine];
  return scalars_.finish(options_);
}

}  // namespace fw
