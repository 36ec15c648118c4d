#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/labels.h"
#include "core/time.h"
#include "core/units.h"
#include "render/terminal.h"

namespace fw {

// An answer that is a table, described once for people, JSON and CSV alike.

struct Instant {
  std::optional<Millis> time;
  bool is_dated = true;  // Otherwise it counts from a log's start.
};

// A figure, for a column whose unit differs from row to row.
struct Worded {
  std::optional<double> value;
  std::string text;
};

struct Truth {
  std::optional<bool> holds;
};

struct Sheet;

// Empty text is missing. Labels are an object in JSON, and a sheet is an array.
using Cell = std::variant<std::string, std::optional<double>, Truth, Instant, Worded,
                          std::vector<std::string>, Labels, std::vector<Sheet>>;

struct Heading {
  std::string key;    // Empty for a column that only people see.
  std::string title;  // Empty for one that they do not.
  Unit unit = Unit::kNumber;
};

struct Sheet {
  std::string key;
  std::vector<Heading> headings;
  std::vector<std::vector<Cell>> rows;
  bool is_record =
      false;  // Its one row is an object in JSON. Without a key, its cells are the document's own.
};

template <class Item>
struct SheetColumn {
  Heading heading;
  std::function<Cell(const Item&)> cell;
};

template <class Item>
Sheet sheet_of(std::string key, const std::vector<Item>& items,
               const std::vector<SheetColumn<Item>>& columns) {
  Sheet sheet{std::move(key)};
  sheet.headings.reserve(columns.size());
  for (const SheetColumn<Item>& column : columns) sheet.headings.push_back(column.heading);
  for (const Item& item : items) {
    std::vector<Cell>& row = sheet.rows.emplace_back();
    row.reserve(columns.size());
    for (const SheetColumn<Item>& column : columns) row.push_back(column.cell(item));
  }
  return sheet;
}

Sheet record_of(std::string key, const std::vector<std::pair<std::string, Cell>>& cells);

inline Cell figure(std::optional<double> value) { return value; }
inline Cell truth(std::optional<bool> value) { return Truth{value}; }

// What a command prints. The first sheet that is no record is the CSV.
struct Answer {
  std::vector<Sheet> sheets;
  std::string text;
};

std::string sheets_json(const std::vector<Sheet>& sheets);

// A bare array or object, as other programs' interfaces want.
std::string bare_json(const Sheet& sheet);

std::string sheet_csv(const Sheet& sheet);

// Nothing for a sheet without rows. A last column of text wraps. Words such as "fault" are coloured.
std::string sheet_text(const Sheet& sheet, const Terminal& terminal);

// As people read it.
std::string cell_text(const Cell& cell, Unit unit);

}  // namespace fw
