#include "core/job/secrets.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/job/secret_signs.h"

namespace fw {
namespace {

constexpr std::string_view kMask = "***", kQuotes = "\"'", kSpaces = " \t\r\n";
constexpr std::string_view kPunctuation = " \t\r\n\"'`=:,;&|@(){}[]<>\\";
constexpr std::size_t kNone = std::string_view::npos;

bool is_in(char c, std::string_view set) { return set.find(c) != kNone; }

// The length of `text` before any of `marks`.
std::size_t until(std::string_view text, std::string_view marks) {
  return std::min(text.find_first_of(marks), text.size());
}

std::string mask_path(std::string_view path, bool is_on_the_web) {
  std::vector<std::string> parts;
  std::string_view before;
  for (const std::string_view part : split(path, '/')) {
    const std::string_view stem = part.substr(0, until(part, "."));
    const bool is_revision = is_one_of(before, {"commit", "resolve", "blob", "tree", "raw", "archive"});
    const bool is_secret = looks_like_a_token(part.substr(part.find(':') + 1)) ||
                           (is_on_the_web && !is_revision && stem == part && looks_like_a_hash(stem));
    parts.emplace_back(is_secret ? kMask : part);
    before = part;
  }
  return join(parts, "/");
}

// From after "://".
std::string mask_address(std::string_view rest, bool is_on_the_web) {
  std::string masked;
  // A password may hold a slash, and a path an @.
  const std::size_t at = rest.substr(0, until(rest, "?")).rfind('@');
  const std::string_view first = rest.substr(0, until(rest, "/"));
  const bool has_port = parse_integer(first.substr(first.rfind(':') + 1)).has_value();
  if (at != kNone && (at < first.size() || (contains(first, ":") && !has_port))) {
    masked.append(kMask);
    rest.remove_prefix(at);
  }
  const std::string_view host = rest.substr(0, until(rest, "/?#"));
  const std::string_view path = rest.substr(host.size(), until(rest, "?#") - host.size());
  const std::string_view query = rest.substr(host.size() + path.size());
  // The whole address of a webhook is its secret.
  const bool is_hook = !path.empty() && is_on_the_web &&
                       (host.starts_with("hooks.") || contains(host, "webhook") ||
                        contains(lower(path), "hook/") || contains(lower(path), "hooks/"));
  masked.append(host).append(is_hook ? "/***" : mask_path(path, is_on_the_web));
  const bool is_anchor = query.starts_with('#') && !contains(query, "=");
  return query.size() <= 1 || is_anchor ? masked.append(query)
                                        : masked.append(query.substr(0, 1)).append(kMask);
}

std::string mask_by_shape(std::string_view word, std::string_view name) {
  const bool is_device = word.starts_with("GPU-") || word.starts_with("MIG-");
  if (is_a_known_token(word)) return std::string(kMask);
  if (word.starts_with("hooks.") && contains(word, "/services/"))
    return mask_address(word, /*is_on_the_web=*/true);
  if (names_an_identifier(name)) return std::string(word);
  if (looks_like_a_token(word) && !(word.starts_with('/') && std::ranges::count(word, '/') > 2))
    return std::string(kMask);
  if (contains(word, "/")) return mask_path(word, /*is_on_the_web=*/false);
  if (is_device) return std::string(word);
  const auto parts = split(word, '.');
  // A token of several parts, and not a file's name with its ending.
  const bool is_dotted =
      parts.size() > 1 && parts.back().size() > 11 && std::ranges::any_of(parts, looks_like_a_token);
  return std::string(is_dotted || looks_like_a_hash(word) ? kMask : word);
}

// Walks through a command's words, or a script's, and remembers those that announce a secret.
class Masker {
 public:
  // `is_argument` says that white space in it is no mere separator, since a shell has split it already.
  std::string mask(std::string_view text, bool is_argument) {
    if (is_argument && is_announced(text)) return conceal(text);
    // A variable before a script's command has no dot in its name, as a setting may.
    const std::string_view start = text.substr(0, until(text, " =")),
                           first = text.substr(0, until(text, kSpaces));
    const bool is_one_value =
        is_argument && (text.starts_with('-') || first == text || (contains(start, ".") && start != first));
    std::string out;
    for (rest_ = text; !rest_.empty();) {
      if (rest_.starts_with("\\\n")) {
        out += take(2);
      } else if (is_in(rest_[0], ";&|\n")) {
        out += take(1);
        forget();
      } else if (is_space(rest_[0])) {
        out += take(1);
      } else if (const std::string_view word = rest_.substr(0, until(rest_, kSpaces)); is_announced(word)) {
        mask_value(out, " \t\r\n\"';");
      } else {
        has_concealed_ = false;
        mask_word(out, is_one_value && rest_.size() == text.size());
        if (!has_concealed_) remember(word);
      }
    }
    return out;
  }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // At the end of a script's command.
  void forget() {
    last_ = program_ = {};
    is_login_ = is_after_scheme_ = takes_more_ = false;
  }

  void remember(std::string_view word) {
    if (word.ends_with(';')) {
      forget();
      return;
    }
    last_ = word;
    takes_more_ = false;
    const std::string_view program = base_name(word);
    if (is_one_of(program, {"wandb", "swanlab", "curl", "sshpass", "mysql", "docker", "podman", "vllm"}))
      program_ = program;
    // Until the key, for wandb; to the command's end, for docker.
    is_login_ |= word == "login";
  }

  bool is_announced(std::string_view word) const {
    if (word.empty() || last_.empty() || word.starts_with("--")) return false;
    if (last_ == "Bearer" || is_after_scheme_ || (takes_more_ && word[0] != '-')) return true;
    if (is_login_ && is_one_of(program_, {"wandb", "swanlab"}))
      return word[0] != '-' && !contains(word, "://");
    if (last_ == "-p") return program_ == "sshpass" || (is_login_ && !program_.empty());
    const bool gives_user = is_one_of(last_, {"--user", "--proxy-user"}) ||
                            (last_.starts_with('-') && !last_.starts_with("--") && is_in(last_.back(), "uU"));
    if (gives_user && program_ == "curl") return contains(word, ":");
    // As in "--token X" or "aws configure set aws_secret_access_key X", and not "python make_key.py X".
    const bool is_name = until(last_, kPunctuation) == last_.size() && !contains(last_, "/") &&
                         (last_.starts_with('-') || (contains(last_, "_") && !contains(last_, ".")));
    const bool is_header = last_.ends_with(':');
    return (is_name || is_header) && !(word.size() == 2 && word[0] == '-') && names_a_secret(last_, word);
  }

  std::string conceal(std::string_view value) {
    const bool is_scheme =
        last_.ends_with(':') && is_one_of(lower(value), {"bearer", "basic", "token", "apikey"});
    is_after_scheme_ = is_scheme;
    takes_more_ |= is_one_of(last_, {"--api-key", "--api-keys"}) && program_ == "vllm";
    is_login_ = false;
    has_concealed_ = true;
    last_ = value;
    return std::string(is_scheme ? value : kMask);
  }

  // To its closing quote, or else to one of `ends`.
  void mask_value(std::string& out, std::string_view ends) {
    if (rest_.starts_with('[')) {
      out += take(1);
      out += conceal(take(until(rest_, "]")));
      return;
    }
    const std::size_t escape = rest_.starts_with("\\\"") ? 1 : 0;
    const bool is_quoted = rest_.size() > escape && is_in(rest_[escape], kQuotes);
    const std::string_view quote = take(is_quoted ? escape + 1 : 0);
    const std::size_t length = is_quoted ? rest_.find(quote) : std::max<std::size_t>(1, until(rest_, ends));
    out.append(quote).append(conceal(take(length))).append(take(quote.size()));
  }

  // NAME=VALUE, "NAME": "VALUE" or NAME = VALUE.
  void mask_assignment(std::string& out, std::string_view name, bool is_one_value) {
    const std::size_t sign = rest_.find_first_not_of("\\\"'] ");
    if (sign == kNone || !is_in(rest_[sign], "=:")) return;
    const bool has_spaces = rest_[sign] == ':' || contains(rest_.substr(0, sign), " ") || is_one_value;
    const std::size_t start = has_spaces ? rest_.find_first_not_of(' ', sign + 1) : sign + 1;
    if (start >= rest_.size() || is_space(rest_[start])) return;
    constexpr std::size_t kEnoughToTell = 256;
    const std::string_view ahead = rest_.substr(start, kEnoughToTell);
    const std::string_view value = ahead.substr(std::min(ahead.find_first_not_of("\\\"'["), ahead.size()));
    if (value.empty() || !names_a_secret(name, value.substr(0, until(value, " \t\r\n\"',;)}")))) return;
    const bool is_header = rest_.starts_with(':');
    out += take(start);
    last_ = {};
    if (is_one_value) {
      out += conceal(take(kNone));
    } else {
      mask_value(out, is_header && is_one_of(lower(name), {"authorization", "proxy-authorization", "cookie"})
                          ? "\r\n\"'"
                          : " \t\r\n\"';");
    }
  }

  void mask_word(std::string& out, bool is_one_value) {
    const bool has_password =
        (program_ == "mysql" && rest_.starts_with("-p")) ||
        (program_ == "curl" && (rest_.starts_with("-u") || rest_.starts_with("--user=")));
    const std::size_t flag = rest_.starts_with("--") ? until(rest_, "=") + 1 : 2;
    if (has_password && until(rest_, kSpaces) > flag) {
      out += take(flag);
      mask_value(out, kSpaces);
    }
    std::string_view name = last_;
    for (bool is_first = true; !rest_.empty() && !is_space(rest_[0]); is_first = false) {
      const std::string_view part = take(until(rest_, kPunctuation));
      if (part.empty()) {
        out += take(1);
      } else if (rest_.starts_with("://")) {
        out.append(part).append(take(3));
        out += mask_address(take(until(rest_, " \t\r\n\"'<>")),
                            lower(part).ends_with("http") || lower(part).ends_with("https"));
      } else {
        out += mask_by_shape(part, name);
        name = part;
        if (!contains(part, "/"))
          mask_assignment(out, part, is_one_value && is_first && !rest_.starts_with(':'));
      }
    }
  }

  std::string_view rest_, last_, program_;
  bool is_login_ = false, is_after_scheme_ = false, has_concealed_ = false, takes_more_ = false;
};

}  // namespace

std::string mask_secrets(std::string_view text) { return Masker().mask(text, /*is_argument=*/false); }

std::vector<std::string> mask_secrets(const std::vector<std::string>& command) {
  Masker masker;
  std::vector<std::string> masked;
  masked.reserve(command.size());
  for (const std::string& word : command) masked.push_back(masker.mask(word, /*is_argument=*/true));
  return masked;
}

}  // namespace fw
