#include "formats/logs/console_scanner.h"

#include <utility>
#include "core/workload.h"

namespace fw {

void ConsoleScanner::take(std::string_view line) {
  constexpr std::size_t kMostResults = 10'000;
  if (training.take_line(line) || tests.take(line) || nccl.take(line) || inspector.take(line) ||
      benchmarks.size() > kMostResults)
    return;
  has_benchmark |= mlperf.take(line, benchmarks) || linpack.take(line, benchmarks);
}

std::vector<Document> ConsoleScanner::drain_documents(bool is_over) {
  std::vector<Document> documents = nccl.drain();
  if (is_over) {
    linpack.finish(benchmarks);
    mlperf.finish(benchmarks);
  }
  for (Document& result : std::exchange(benchmarks, {})) documents.push_back(std::move(result));
  for (Document& test : tests.drain(is_over)) documents.push_back(std::move(test));
  if (Labels fields = training.has_steps() ? training.describe() : Labels(); fields != told_of_training)
    documents.push_back({document_kind::kTraining, {}, told_of_training = std::move(fields)});
  return documents;
}

}  // namespace fw
