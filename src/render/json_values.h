#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "core/job.h"

// Shared by the JSON renderers, and by nothing else: the header is heavy.
namespace fw::json {

using Json = nlohmann::ordered_json;

// A whole number is written without ".0", and a missing one as null.
Json number(std::optional<double> value);
Json text_or_null(const std::string& text);
Json label_or_null(const Labels& labels, std::string_view name);
Json job_object(const Job& job);

// Adds the schema number, and gives the text.
std::string document(const Json& content);

}  // namespace fw::json
