#include "formats/slurm/python_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

struct Token {
  std::string text;
  bool is_string = false;
};

struct Tokens {
  std::int64_t line = 0;
  bool is_indented = false;
  std::vector<Token> list;
};

Token take_string(std::string_view& text) {
  const std::string_view quote = text.substr(0, text.starts_with(std::string(3, text[0])) ? 3 : 1);
  Token token{.is_string = true};
  for (text.remove_prefix(quote.size()); !text.empty() && !text.starts_with(quote); text.remove_prefix(1)) {
    if (text[0] == '\\' && text.size() > 1 && contains("\\'\"", text.substr(1, 1))) text.remove_prefix(1);
    token.text += text[0];
  }
  text.remove_prefix(std::min(quote.size(), text.size()));
  return token;
}

Token take_token(std::string_view& text) {
  if (text[0] == '"' || text[0] == '\'') return take_string(text);
  const bool is_number = is_digit(text[0]);
  const auto* end = std::ranges::find_if_not(
      text, [&](char c) { return is_letter(c) || is_digit(c) || c == '_' || (is_number && c == '.'); });
  Token token{std::string(text.begin(), std::max(end, text.begin() + 1))};
  text.remove_prefix(token.text.size());
  if (is_number) std::erase(token.text, '_');
  return token;
}

std::vector<Tokens> logical_lines(std::string_view text) {
  std::vector<Tokens> lines(1, {1});
  for (std::int64_t line = 1, depth = 0; !text.empty();) {
    const std::string_view before = text;
    if (text[0] == '#') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else if (text.starts_with("\\\n")) {
      text.remove_prefix(2);
    } else if (is_space(text[0])) {
      if (text[0] == '\n' && depth <= 0) lines.push_back({line + 1, text.size() > 1 && is_space(text[1])});
      text.remove_prefix(1);
    } else {
      depth += contains("([{", text.substr(0, 1)) ? 1 : contains(")]}", text.substr(0, 1)) ? -1 : 0;
      lines.back().list.push_back(take_token(text));
    }
    line += std::count(before.begin(), text.begin(), '\n');
  }
  std::erase_if(lines, [](const Tokens& tokens) { return tokens.list.empty(); });
  return lines;
}

class Assignment {
 public:
  Assignment(const std::vector<Token>& tokens, const Fields& known) : tokens_(tokens), known_(known) {}

  std::optional<Fields> read() {
    std::string path;
    while (take("[")) {
      const auto key = scalar();
      if (!key || !take("]")) return std::nullopt;
      path = below(path, *key);
    }
    return take("=") && value(path, 0) && at_ == tokens_.size() ? std::optional(values_) : std::nullopt;
  }

 private:
  static std::string below(const std::string& path, const std::string& key) {
    return (path.empty() ? "" : path + "/") + replace_all(key, "/", "\x1f");
  }

  bool take(std::string_view mark) {
    const bool is_next = at_ < tokens_.size() && !tokens_[at_].is_string && tokens_[at_].text == mark;
    at_ += is_next ? 1 : 0;
    return is_next;
  }

  std::optional<std::string> atom() {
    if (at_ == tokens_.size()) return std::nullopt;
    const Token& token = tokens_[at_++];
    if (token.is_string || parse_number(token.text) || is_one_of(token.text, {"True", "False", "None"}))
      return token.text;
    return known_.contains(token.text) ? std::optional(known_.at(token.text)) : std::nullopt;
  }

  std::optional<std::string> scalar() {
    auto result = atom();
    while (result && take("*")) {
      const auto left = parse_number(*result), right = parse_number(atom().value_or(""));
      result = left && right ? std::optional(fmt::format("{}", *left * *right)) : std::nullopt;
    }
    return result;
  }

  bool value(const std::string& path, int depth) {
    constexpr int kBeyondAnySetting = 8;
    const std::string_view close = take("{") ? "}" : take("[") ? "]" : take("(") ? ")" : "";
    if (close.empty()) {
      const auto text = scalar();
      if (text) values_[path] = *text;
      return text.has_value();
    }
    for (int index = 0; !take(close); ++index) {
      const auto key = close == "}" ? scalar() : std::to_string(index);
      if (depth == kBeyondAnySetting || !key || (close == "}" && !take(":")) ||
          !value(below(path, *key), depth + 1))
        return false;
      if (!take(",")) return take(close);
    }
    return true;
  }

  const std::vector<Token>& tokens_;
  const Fields& known_;
  std::size_t at_ = 1;
  Fields values_;
};

}  // namespace

std::vector<PythonStatement> read_python_settings(std::string_view text) {
  std::vector<PythonStatement> statements;
  Fields known;
  for (const auto& [line, is_indented, tokens] : logical_lines(text)) {
    if (tokens[0].is_string) continue;
    // What is indented depends on a condition.
    const PythonStatement& statement = statements.emplace_back(
        PythonStatement{line, tokens[0].text, is_indented ? std::nullopt : Assignment(tokens, known).read()});
    known.erase(statement.name);
    if (statement.values && statement.values->contains("")) known[statement.name] = statement.values->at("");
  }
  return statements;
}

}  // namespace fw
