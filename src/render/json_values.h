#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "analysis/findings.h"
#include "core/job.h"
#include "query/report.h"
#include "render/sheet.h"

// Shared by the JSON renderers, and by nothing else: the header is heavy.
namespace fw::json {

using Json = nlohmann::ordered_json;

// A whole number is written without ".0", and a missing one as null.
Json number(std::optional<double> value);
Json text_or_null(const std::string& text);
Json label_or_null(const Labels& labels, std::string_view name);
Json job_object(const Job& job);
Json event_object(const Event& event);
Json finding_object(const Finding& finding);
// The keys of a report that tell of the program.
Json workload_fields(const Report& report);
// Null where it is withheld.
Json advice_object(const Sizing& sizing, const Vendor& vendor);

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json sheet_value(const Sheet& sheet);

// Adds the schema number, and gives the text.
std::string document(const Json& content);

}  // namespace fw::json
