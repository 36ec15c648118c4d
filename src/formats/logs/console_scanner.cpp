#include "formats/logs/console_scanner.h"

#include "core/workload.h"

namespace fw {

std::vector<Document> ConsoleScanner::drain_documents(bool is_over) {
  std::vector<Document> documents = nccl.drain();
  for (Document& test : tests.drain(is_over)) documents.push_back(std::move(test));
  if (Labels fields = training.has_steps() ? training.describe() : Labels(); fields != told_of_training)
    documents.push_back({document_kind::kTraining, {}, told_of_training = std::move(fields)});
  return documents;
}

}  // namespace fw
