#include "formats/text/json.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include <optional>
#include "core/base/text.h"
#include "core/limits/tables.h"

namespace fw {
namespace {

using Json = nlohmann::json;

class Walker : public Json::json_sax_t {
 public:
  std::function<void(const JsonPath&, std::string_view)> on_value;
  std::function<void(const JsonPath&)> on_object_end = [](const JsonPath&) {};

  Result<void> walk(std::string_view text) {
    return Json::sax_parse(text, this) ? Result<void>() : Error{problem_};
  }

  void refuse(const Limit& limit) { problem_ = limit.refusal().message; }

  bool null() override { return advance(); }
  bool boolean(bool value) override { return take(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return take(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return take(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return take(text); }
  bool string(string_t& text) override { return take(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return enter(std::nullopt); }
  bool start_array(std::size_t /*size*/) override { return enter(0); }
  bool end_array() override { return leave(); }
  bool end_object() override { return leave(); }
  bool key(string_t& name) override {
    path_.back() = name;
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const Json::exception& /*error*/) override {
    problem_ = malformed_json_at(token);
    return false;
  }

 private:
  bool take(std::string_view text) {
    on_value(path_, text);
    return problem_.empty() && advance();
  }
  bool advance() {
    if (!indexes_.empty() && indexes_.back()) path_.back() = std::to_string(++*indexes_.back());
    return true;
  }
  bool enter(std::optional<std::int64_t> index) {
    indexes_.push_back(index);
    path_.emplace_back("0");
    if (path_.size() > limit::kJsonDepth.most) refuse(limit::kJsonDepth);
    return problem_.empty();
  }
  bool leave() {
    const bool was_object = !indexes_.back();
    indexes_.pop_back();
    path_.pop_back();
    if (was_object) on_object_end(path_);
    return advance();
  }

  JsonPath path_;
  std::vector<std::optional<std::int64_t>> indexes_;  // Empty in an object.
  std::string problem_;
};

// Python writes NaN and Infinity, which are no JSON. They become the text "NaN".
std::optional<std::string> with_nans_quoted(std::string_view text) {
  if (!contains(text, "NaN") && !contains(text, "Infinity")) return std::nullopt;
  std::string quoted;
  for (bool is_in_string = false; !text.empty();) {
    std::size_t size = is_in_string && text[0] == '\\' ? std::min<std::size_t>(2, text.size()) : 1;
    std::string_view piece = text.substr(0, size);
    if (text[0] == '"') is_in_string = !is_in_string;
    for (const std::string_view word :
         {": NaN", ":NaN", ": Infinity", ":Infinity", ": -Infinity", ":-Infinity"}) {
      if (is_in_string || text[0] != ':' || !text.starts_with(word)) continue;
      piece = ":\"NaN\"";
      size = word.size();
    }
    quoted += piece;
    text.remove_prefix(size);
  }
  return quoted;
}

}  // namespace

std::string malformed_json_at(std::string_view token) {
  constexpr std::size_t kShown = 30;
  return fmt::format("the JSON is cut short or malformed at {}",
                     quoted_excerpt(token.substr(token.size() - std::min(token.size(), kShown))));
}

Result<void> visit_json_values(std::string_view text,
                               const std::function<void(const JsonPath&, std::string_view)>& visit) {
  Walker walker;
  walker.on_value = visit;
  const auto quoted = with_nans_quoted(text);
  return walker.walk(quoted ? *quoted : text);
}

Result<void> visit_json_records(std::string_view text, std::string_view list_key,
                                const std::function<void(const Fields&)>& visit) {
  constexpr std::size_t kBeyondKnownNames = 200;  // No reader asks for a field with so long a name.
  const auto record_depth = [&](const JsonPath& path) {
    return std::find_if_not(
               path.begin(), path.end(),
               [&](const std::string& step) { return step == list_key || parse_integer(step); }) -
           path.begin();
  };
  Fields record;
  Walker walker;
  walker.on_value = [&](const JsonPath& path, std::string_view value) {
    std::string name;
    for (auto step = path.begin() + record_depth(path); step != path.end(); ++step)
      name.append(name.empty() ? "" : "/").append(*step, 0, kBeyondKnownNames);
    if (name.size() < kBeyondKnownNames) record[lower(name)] = value;
    if (record.size() > limit::kJsonFields.most) walker.refuse(limit::kJsonFields);
  };
  walker.on_object_end = [&](const JsonPath& path) {
    if (record_depth(path) == std::ssize(path) && !record.empty()) visit(std::exchange(record, {}));
  };
  const auto quoted = with_nans_quoted(text);
  return walker.walk(quoted ? *quoted : text);
}

}  // namespace fw
