#include "store/prometheus/engine.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/base/text.h"
#include "os/process/clock.h"
#include "store/prometheus/promql.h"

namespace fw {
namespace {

constexpr Millis kSpanOfARequest = 7 * kDay;
constexpr std::int64_t kStepsInARequest = 10'000;

// The last digit keeps an engine that cuts the fraction off from losing a millisecond.
std::string spelled(Millis time) {
  time = std::max<Millis>(0, time);
  return fmt::format("{}.{:03}2", time / kSecond, time % kSecond);
}

std::string encoded(const Labels& form) {
  std::string text;
  for (const auto& [name, value] : form)
    text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, percent_encoded(value));
  return text;
}

// Whether an error's `cause` is that too much was asked for.
bool is_about_size(std::string_view cause) {
  return contains_any(lower(cause), {"too many", "exceed", "more than", "not enough memory", "timed out"});
}

Result<HttpAnswer> request_with_retries(const Url& url, const HttpOptions& options) {
  constexpr int kTries = 3;
  constexpr Millis kFirstPause = 200, kSlowestPause = 10 * kSecond;
  for (int tries = 1;; ++tries) {
    auto answer = http_request(url, options);
    const bool may_pass =
        answer ? answer->status == 429 || answer->status >= 500 : !is_about_size(answer.error().message);
    if (!may_pass || tries == kTries) return answer;
    sleep_for(std::min(kSlowestPause,
                       (answer ? answer->retry_after : std::nullopt).value_or(kFirstPause * tries * tries)));
  }
}

// An error says what the engine said, and what to do about it.
Result<ApiReply> understand_answer(const HttpAnswer& answer) {
  constexpr std::size_t kShown = 300;
  ApiReply reply = parse_api_reply(answer.body);
  const bool is_whole = reply.damage.empty() && !reply.status.empty();
  if (answer.status == 200 && !is_whole)
    return fail("the reply is cut short, or is not of Prometheus' query API");
  if (answer.status == 200 && reply.status == "success") {
    for (EngineSeries& series : reply.series)
      std::erase_if(series.points, [](const Point& point) { return std::isnan(point.value); });
    std::erase_if(reply.series, [](const EngineSeries& series) { return series.points.empty(); });
    return reply;
  }
  const std::string_view cause = is_whole ? std::string_view(reply.error) : trim(answer.body);
  const char* hint = answer.status == 401 || answer.status == 403
                         ? ". Give USER:PASSWORD@ in the address, or set prometheus.token_file"
                     : answer.status == 404 ? ". The address must be what stands before /api/v1/query"
                                            : "";
  // VictoriaMetrics repeats the whole query before it says what is wrong.
  return fail("HTTP status {}: {}{}", answer.status,
              printable(cause.substr(cause.size() - std::min(cause.size(), kShown))), hint);
}

}  // namespace

Millis as_millis(double seconds) {
  return std::isfinite(seconds) ? std::llround(std::clamp(seconds, 0.0, to_seconds(kForever / 16)) * kSecond)
                                : 0;
}

void Engine::reach_back_to(Millis time) {
  if (time >= history().start) return;
  earliest_ = std::max<Millis>(0, time);
  names_.reset();
}

Engine::Refusal Engine::ask(std::string_view route, Labels form, ApiReply& reply, Asking asking) {
  const bool can_split = asking == Asking::kInPieces, is_plain = asking == Asking::kAsJobstats;
  if (const std::lock_guard lock(mutex_); failure_) return Refusal::kFinal;
  // For VictoriaMetrics, which would shift the times, hide the newest samples and answer in part.
  if (!is_plain) form.insert({{"nocache", "1"}, {"latency_offset", "1ms"}, {"deny_partial_response", "1"}});
  const std::string body = encoded(form);
  Url url = below(*options_.url, fmt::format("/api/v1/{}", route));
  auto request = options_.request();
  if (request && !is_plain && form.contains("query")) {
    request->method = "POST";
    request->body = body;
    request->headers["Content-Type"] = "application/x-www-form-urlencoded";
  } else {
    url.target += (contains(url.target, "?") ? "&" : "?") + body;
  }
  const auto answer = request ? request_with_retries(url, *request) : request.error();
  auto read = answer ? understand_answer(*answer) : answer.error();

  const std::lock_guard lock(mutex_);
  if (!read && answer && can_split && is_about_size(read.error().message)) return Refusal::kTooLarge;
  if (!answer && can_split && contains(answer.error().message, "limit")) return Refusal::kTooLarge;
  if (!read) {
    failure_ = failure_.value_or(fail("{}: {}", url.authority(), read.error().message));
    return Refusal::kFinal;
  }
  reply = std::move(*read);
  for (const std::string& warning : reply.warnings)
    warnings_.insert("The engine's answer may be incomplete. It warned: " + quoted_excerpt(warning) + ".");
  if (reply.is_partial)
    warnings_.insert("The engine's answer is partial: some of its storage did not reply.");
  return Refusal::kNone;
}

// Pieces are whole multiples of `grain`, and those that are too large are halved.
Fetched Engine::ask_in_pieces(std::string_view route, TimeRange range, Millis grain, Millis longest,
                              const Question& question) {
  constexpr int kHalvings = 8;
  std::deque<std::pair<TimeRange, int>> pieces;
  longest = std::max(grain, longest / grain * grain);
  for (Millis start = range.start; start <= range.end; start += longest)
    pieces.push_back({{start, std::min(range.end, start + longest - grain)}, 0});
  std::map<Labels, Points> joined;
  while (!pieces.empty()) {
    const auto [piece, halvings] = pieces.front();
    pieces.pop_front();
    ApiReply reply;
    const bool can_split = halvings < kHalvings && piece.length() >= grain;
    const Refusal refusal =
        ask(route, question(piece), reply, can_split ? Asking::kInPieces : Asking::kWhole);
    if (refusal == Refusal::kFinal) return {};
    if (refusal == Refusal::kTooLarge) {
      const Millis middle = piece.start + piece.length() / grain / 2 * grain;
      pieces.push_front({{middle + grain, piece.end}, halvings + 1});
      pieces.push_front({{piece.start, middle}, halvings + 1});
    }
    for (EngineSeries& series : reply.series) {
      Points& points = joined[std::move(series.labels)];
      points.reserve(points.empty() ? series.points.size() : 0);
      for (const Point& point : series.points) {
        // A batch that was sent twice may be stored twice.
        if (piece.holds(point.time) && (points.empty() || point.time > points.back().time))
          points.push_back(point);
      }
    }
  }
  Fetched all;
  while (!joined.empty()) {
    auto entry = joined.extract(joined.begin());
    if (!entry.mapped().empty()) all.push_back({std::move(entry.key()), std::move(entry.mapped())});
  }
  return all;
}

const std::set<std::string>& Engine::names() {
  if (!names_) {
    ApiReply reply;
    ask("label/__name__/values", {{"start", spelled(history().start)}, {"end", spelled(history().end)}},
        reply);
    names_.emplace(reply.texts.begin(), reply.texts.end());
  }
  return *names_;
}

std::vector<std::string> Engine::label_values(const std::string& label, const std::string& selector) {
  ApiReply reply;
  ask(fmt::format("label/{}/values", label),
      {{"match%5B%5D", selector}, {"start", spelled(history().start)}, {"end", spelled(history().end)}},
      reply);
  return std::move(reply.texts);
}

std::string Engine::selector(const std::set<std::string>& names, std::string_view matchers) const {
  return fmt::format("{{{}{}{}}}", label_in("__name__", names).substr(1), matchers,
                     labels_are(options_.labels));
}

Fetched Engine::samples(const std::string& selector, TimeRange range, std::int64_t requests) {
  return ask_in_pieces("query", range, 1,
                       std::min(kSpanOfARequest, range.length() / std::max<std::int64_t>(1, requests) + 1),
                       [&](TimeRange piece) {
                         // Engines differ on whether a window has its left edge.
                         return Labels{{"query", fmt::format("{}[{}ms]", selector, piece.length() + 1)},
                                       {"time", spelled(piece.end)}};
                       });
}

Fetched Engine::steps(const std::string& expression, TimeRange range, Millis step) {
  // For an engine that aligns: at the next whole steps, with an offset back to the times that are wanted.
  const Millis shift = aligns_steps_ ? (step - range.start % step) % step : 0;
  Fetched all = ask_in_pieces("query_range", {range.start + shift, range.end + shift}, step,
                              std::min(kSpanOfARequest, step * kStepsInARequest), [&](TimeRange piece) {
                                return Labels{{"query", with_offset(expression, shift)},
                                              {"start", spelled(piece.start)},
                                              {"end", spelled(piece.end)},
                                              {"step", fmt::format("{}ms", step)}};
                              });
  const bool was_moved =
      shift == 0 && range.start % step != 0 && !all.empty() && all[0].points[0].time % step == 0;
  if (was_moved) {
    aligns_steps_ = true;
    return steps(expression, range, step);
  }
  for (EngineSeries& series : all) {
    for (Point& point : series.points) point.time -= shift;
  }
  return all;
}

Fetched Engine::statistic(std::string_view name, const std::string& selector, TimeRange range) {
  ApiReply reply;
  ask("query", {{"query", over_time(name, selector, range.length())}, {"time", spelled(range.end)}}, reply);
  for (EngineSeries& series : reply.series) series.points[0].time = range.end;
  return std::move(reply.series);
}

Fetched Engine::ask_as_jobstats(const std::string& query, double time) {
  ApiReply reply;
  ask("query", {{"query", query}, {"time", fmt::format("{:.3f}", time)}}, reply, Asking::kAsJobstats);
  return std::move(reply.series);
}

Result<void> Engine::take_outcome() {
  const std::lock_guard lock(mutex_);
  if (!failure_) return {};
  names_.reset();
  return *std::exchange(failure_, std::nullopt);
}

std::set<std::string> Engine::take_warnings() {
  const std::lock_guard lock(mutex_);
  return std::exchange(warnings_, {});
}

}  // namespace fw
