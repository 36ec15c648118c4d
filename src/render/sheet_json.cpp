#include "core/text.h"
#include "render/json_values.h"
#include "render/sheet.h"

namespace fw {
namespace {

using namespace json;

Json cell_json(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return text_or_null(*text);
  if (const auto* value = std::get_if<std::optional<double>>(&cell)) return number(*value);
  if (const auto* flag = std::get_if<Truth>(&cell)) return flag->holds ? Json(*flag->holds) : Json();
  if (const auto* instant = std::get_if<Instant>(&cell))
    return instant->time ? number(to_seconds(*instant->time)) : Json();
  if (const auto* worded = std::get_if<Worded>(&cell)) return number(worded->value);
  if (const auto* list = std::get_if<std::vector<std::string>>(&cell)) return *list;
  if (const auto* sheets = std::get_if<std::vector<Sheet>>(&cell))
    return sheets->empty() ? Json() : sheet_value(sheets->front());
  Json object = Json::object();
  for (const auto& [name, value] : std::get<Labels>(cell)) {
    if (!value.empty()) object[name] = value;
  }
  return object;
}

}  // namespace

Json json::sheet_value(const Sheet& sheet) {
  Json rows = array_of(sheet.rows, [&](const std::vector<Cell>& row) {
    Json object = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!sheet.headings[i].key.empty()) object[sheet.headings[i].key] = cell_json(row[i]);
    }
    return object;
  });
  return sheet.is_record ? rows[0] : rows;
}

std::string sheets_json(const std::vector<Sheet>& sheets) {
  Json all = Json::object();
  for (const Sheet& sheet : sheets) {
    if (sheet.key.empty()) all.update(sheet_value(sheet));
    if (!sheet.key.empty()) all[sheet.key] = sheet_value(sheet);
  }
  return document(all);
}

std::string bare_json(const Sheet& sheet) {
  return sheet_value(sheet).dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace fw
