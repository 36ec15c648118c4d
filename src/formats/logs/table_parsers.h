#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "formats/gpu_log/table_reader.h"
#include "formats/logs/parts/part.h"
#include "formats/output/cues.h"

namespace fw {

// The tables of GPU readings in a file: a reader for each prefix and shape of header.
class TableParsers : public LineParser {
 public:
  TableParsers(LogOptions options, ColumnChoices choices, const FileContext& around);

  std::vector<std::string_view> cues() const override { return {}; }
  bool take(const OutputLine& /*line*/) override { return false; }
  bool take_first(const OutputLine& line) override;
  bool take_leftover(const OutputLine& line) override;

  bool has_header() const { return wants_first_look; }
  bool has_rows();
  std::vector<Part> finish(std::int64_t last_line);

  // In a file that is only a table, any other line is damage. Among other output it is not.
  std::function<bool()> has_other_output;

 private:
  struct Table {
    Table(const LogOptions& options, const ColumnChoices& choices, const OutputLine& first)
        : reader(options, choices), part("a table", first) {}

    TableReader reader;
    Part part;
    char delimiter = 0;
    std::size_t width = 0;  // 0 until it has a header.
    bool follows_header = false, has_times = false;
    std::int64_t offered = 0, unread_rows = 0;
    // Without a header: the first rows that have a GPU's units, and where they begin.
    std::vector<std::string> gpu_rows;
    std::int64_t first_gpu_row = 0;
  };

  const std::vector<Table*>& tables_of(const Writer& writer);
  bool take_row(Table& table, const OutputLine& line);
  bool may_be_header(std::string_view text);
  bool take_header(const OutputLine& line, const Layout& layout);
  bool take_pmon_header(const OutputLine& line);
  bool take_time(const OutputLine& line);
  Table* table_for_row(const OutputLine& line);
  Table* table_for(const OutputLine& line, bool is_row);
  Table* open(const OutputLine& line);
  void feed(Table& table, const Line& line);
  Error explain_gpu_rows(const Table& table) const;
  void finish(Table& table, std::int64_t last_line);

  LogOptions options_;
  ColumnChoices choices_;
  const FileContext& around_;
  Cues header_cues_;
  std::deque<Table> all_;
  std::unordered_map<std::uint64_t, std::vector<Table*>> by_writer_;
  std::vector<Table*> none_;
  Table* last_ = nullptr;
  bool is_alone_ = true;
};

}  // namespace fw
