#include "os/net/url.h"

#include <algorithm>

#include "core/base/text.h"

namespace fw {
namespace {

Error malformed() { return misuse("the address is not like http://localhost:9400/metrics"); }

}  // namespace

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto code =
        text[at] == '%' && at + 2 < text.size() ? parse_integer(text.substr(at + 1, 2), 16) : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[at];
    at += code ? 2 : 0;
  }
  return plain;
}

Result<Url> Url::parse(std::string_view text) {
  text = trim(text);
  std::string scheme = "http";
  if (const std::size_t end = text.find("://"); end != std::string_view::npos) {
    scheme = lower(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  if (!is_one_of(scheme, {"http", "https"})) return malformed();
  auto url = parse_after_scheme(text, scheme == "https" ? "443" : "80");
  if (url) url->is_secure = scheme == "https";
  return url;
}

Result<Url> Url::parse_after_scheme(std::string_view text, std::string_view usual_port) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c <= ' ' || c > '~'; })) return malformed();
  Url url;
  text = text.substr(0, text.find('#'));
  std::string_view place = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(place.size());
  if (url.target.starts_with('?')) url.target.insert(0, "/");
  if (const std::size_t at = place.rfind('@'); at != std::string_view::npos) {
    url.credentials = percent_decoded(place.substr(0, at));
    place.remove_prefix(at + 1);
  }
  const std::size_t colon = place.ends_with(']') ? std::string_view::npos : place.rfind(':');
  url.port = colon != std::string_view::npos ? place.substr(colon + 1) : usual_port;
  url.host = place.substr(0, colon);
  if (url.host.starts_with('[') && url.host.ends_with(']'))
    url.host = url.host.substr(1, url.host.size() - 2);
  const auto port = parse_integer(url.port);
  if (url.host.empty() || (colon != std::string_view::npos && !(port > 0 && port < 65536)))
    return malformed();
  return url;
}

std::string Url::authority() const { return (contains(host, ":") ? "[" + host + "]" : host) + ":" + port; }

Fields parse_query(std::string_view target) {
  Fields query;
  const std::size_t mark = target.find('?');
  for (const std::string_view pair :
       split(mark == std::string_view::npos ? "" : target.substr(mark + 1), '&')) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    if (equals + 1 >= pair.size()) continue;
    std::string& value = query[percent_decoded(pair.substr(0, equals))];
    value += (value.empty() ? "" : ",") + percent_decoded(replace_all(pair.substr(equals + 1), "+", " "));
  }
  return query;
}

}  // namespace fw
