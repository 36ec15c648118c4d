#include "formats/nccl/tests_output.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/job/document.h"
#include "core/limits/output.h"
#include "formats/nccl/bus_bandwidth.h"
#include "formats/training/lines/line_fields.h"

namespace fw {

// Before 2.17 the test is not named. Its columns and its own two bandwidths tell.
std::string NcclTests::guess_operation(const Test& test) {
  const auto ranks = static_cast<double>(test.ranks.size());
  const bool reduces = !test.redop.empty() && test.redop != "none",
             has_root = test.has_root && test.root != "-1";
  if (has_root)
    return reduces ? "reduce" : ranks > 1 && std::abs(test.factor - 1) > 0.5 / ranks ? "gather" : "broadcast";
  if (reduces)
    return ranks > 1 &&
                   test.factor < (bus_factor("all_reduce", ranks) + bus_factor("reduce_scatter", ranks)) / 2
               ? "reduce_scatter"
               : "all_reduce";
  if (test.has_redop && test.redop.empty()) return "all_to_all";
  return test.has_redop ? "all_gather or all_to_all" : "all_gather";
}

void NcclTests::end_test() {
  if (!test_) return;
  const Test test = *std::exchange(test_, std::nullopt);
  if (ended_.size() >= limit::kResults.most) return limit::kResults.count(losses);
  Collective result = test.result;
  if (result.operation.empty()) result.operation = result.rows > 0.0 ? guess_operation(test) : "unknown";
  if (result.failure.empty() && !result.average_bus_bandwidth) result.failure = "it did not finish";
  result.hosts = {test.hosts.begin(), test.hosts.end()};
  if (!test.ranks.empty()) {
    result.ranks = test.ranks.size();
    result.nodes = test.hosts.size();
  }
  ended_.push_back(to_document(result));
}

bool NcclTests::take_comment(std::string_view line) {
  const auto cells = words(line);
  const auto has = [&](std::string_view word) { return std::ranges::find(cells, word) != cells.end(); };
  const bool is_header = has("size") && has("busbw"), is_named = contains(line, "Collective test starting:");
  if (is_named || contains(line, "nThread") || is_header) {
    if (test_ && (test_->has_header || is_named)) end_test();
    if (!test_) test_ = Test{};
    if (is_named) test_->result.operation = operation_name(cells.back());
    test_->has_header = is_header;
    test_->has_redop = has("redop");
    test_->has_root = has("root");
    return true;
  }
  if (!test_) return false;
  if (const auto on = std::ranges::find(cells, "on"); has("Rank") && has("Pid") && on + 1 < cells.end()) {
    test_->ranks.insert(std::llround(finite_after(line, "Rank").value_or(0)));
    test_->hosts.emplace(on[1]);
    if (contains(line, "] ")) test_->result.gpu_name = trim(line.substr(line.find("] ") + 1));
  } else if (contains(line, "Out of bounds") && has("FAILED")) {
    test_->result.failure = "it gave wrong results";
  } else if (contains(line, "Avg bus bandwidth")) {
    test_->result.average_bus_bandwidth = finite_after(line, "Avg bus bandwidth", 1e9);
    end_test();
  } else {
    return false;  // It may be another tool's header.
  }
  return true;
}

bool NcclTests::take_row(std::string_view line) {
  // NCCL's lines land inside a row, glued to its last figure.
  if (contains(line, " NCCL ")) {
    std::size_t start = line.size();
    for (const std::string& host : test_->hosts)
      start = std::min(start, line.find(host.substr(0, host.find('.')) + ":"));
    if (start < line.size() && torn_row_.size() < line.size()) torn_row_.append(line.substr(0, start));
    return false;
  }
  constexpr std::size_t kLeading = 3, kFigures = 8;
  const auto starts_row = [](const std::vector<std::string_view>& cells) {
    return cells.size() >= kLeading && parse_integer(cells[0]) && parse_integer(cells[1]) &&
           is_letter(cells[2][0]);
  };
  if (trim(line).empty() ? torn_row_.empty() : !is_digit(trim(line)[0])) return false;
  if (starts_row(words(line))) torn_row_.clear();
  const std::string row = std::exchange(torn_row_, {}).append(line);
  const auto cells = words(row);
  if (!starts_row(cells)) return false;
  // A row is printed in pieces, and another rank's line may come between them.
  if (cells.size() < kLeading + kFigures) {
    torn_row_ = row;
    return true;
  }
  std::size_t at = kLeading;
  const std::string_view redop = test_->has_redop && is_letter(cells[at][0]) ? cells[at++] : "";
  const std::string_view root = test_->has_root ? cells[at++] : "";
  const auto size = parse_number(cells[0]), algorithm = parse_number(cells[at + 1]),
             bus = parse_number(cells[at + 2]);
  if (!algorithm || !bus) return false;
  Collective& result = test_->result;
  ++*result.rows;
  if (size < result.size) return true;
  result.size = size;
  result.bus_bandwidth = *bus * 1e9;
  test_->factor = *algorithm > 0 ? *bus / *algorithm : 1;
  test_->redop = redop;
  test_->root = root;
  return true;
}

bool NcclTests::take(const OutputLine& line) {
  const bool is_taken = take_line(line.text);
  wants_leftovers = test_.has_value();
  return is_taken;
}

void NcclTests::mark_gap() {
  // Its largest size may be among the lines that were passed over, and the rows that follow of another test.
  if (std::exchange(test_, std::nullopt)) ++losses[loss::kDamagedLine];
  torn_row_.clear();
}

bool NcclTests::take_line(std::string_view line) {
  if (const std::size_t mark = line.find("# ");
      mark != std::string_view::npos && take_comment(line.substr(mark)))
    return true;
  if (!test_) return false;
  if (contains(line, "Test NCCL failure") || contains(line, "Test CUDA failure") ||
      contains(line, "Test failure")) {
    test_->result.failure = "it ended with an error";
    return true;
  }
  return test_->has_header && take_row(line);
}

std::vector<Document> NcclTests::drain(bool is_over) {
  if (is_over) end_test();
  return std::exchange(ended_, {});
}

}  // namespace fw
