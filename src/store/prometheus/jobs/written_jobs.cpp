// Jobs that came by remote write, from the records that RecordingSender spells as labels.

#include <algorithm>

#include "core/base/text.h"
#include "store/prometheus/jobs/series_lifetimes.h"
#include "store/prometheus/names.h"
#include "store/prometheus/promql.h"

namespace fw {
namespace {

std::vector<JobCandidate> written_candidates(Engine& engine, const JobFilter& filter, TimeRange window) {
  if (!engine.has(engine_name::kRecord)) return {};
  std::string matchers = label_is("type", record_type::kFacts);
  matchers += filter.id_prefix.starts_with(kNodePrefix)
                  ? ""
                  : fmt::format(R"(,{}!~"{}.*")", kJobIdLabel, kNodePrefix);
  if (!filter.id_prefix.empty())
    matchers += label_matches(kJobIdLabel, as_pattern(printable(filter.id_prefix)) + ".*");
  if (!filter.scheduler_id.empty())
    matchers += label_matches("scheduler_ids", ".* " + as_pattern(printable(filter.scheduler_id)) + " .*");
  std::vector<std::string> arrays;
  arrays.reserve(filter.arrays.size());
  for (const std::string& array : filter.arrays) arrays.push_back(as_pattern(printable(array)));
  if (!arrays.empty()) matchers += label_matches("scheduler_ids", ".* (" + join(arrays, "|") + ")_.*");
  if (!filter.name.empty()) matchers += label_is("name", printable(filter.name.substr(0, kNameLabelLength)));
  if (!filter.user.empty()) matchers += label_is("user", printable(filter.user));
  std::vector<JobCandidate> found;
  for (const EngineSeries& record : engine.samples(engine.selector({engine_name::kRecord}, matchers), window))
    found.push_back({label_value(record.labels, kJobIdLabel),
                     parse_integer(label_value(record.labels, "created")).value_or(0)});
  return found;
}

struct Record {
  std::string type;
  std::map<std::int64_t, std::string> pieces;
  std::int64_t count = 0;
};
using Records = std::map<std::string, Record>;  // By serial, which sorts as they were made.

template <class Value>
bool decode_into(const std::string& data, auto keep) {
  auto value = decode<Value>(data);
  if (value) keep(std::move(*value));
  return value.has_value();
}

bool take(const std::string& type, const std::string& data, Placement& placement, Losses& writers_losses) {
  RecordingOutline& outline = placement.outline;
  if (type == record_type::kFacts)
    return decode_into<RecordingFacts>(data, [&](RecordingFacts facts) { outline.facts = std::move(facts); });
  if (type == record_type::kEnd)
    return decode_into<Ending>(data, [&](Ending ending) { outline.ending = std::move(ending); });
  if (type == record_type::kEvent)
    return decode_into<Event>(data, [&](Event event) { outline.events.push_back(std::move(event)); });
  if (type == record_type::kDocument)
    return decode_into<Document>(
        data, [&](Document document) { outline.documents.push_back(std::move(document)); });
  if (type == record_type::kLosses)
    return decode_into<Losses>(data, [&](Losses losses) { writers_losses = std::move(losses); });
  if (const std::size_t space = data.find(' '); type == record_type::kPace && space != std::string::npos)
    placement.paces[data.substr(space + 1)] =
        std::clamp<Millis>(parse_integer(data.substr(0, space)).value_or(0), 0, kDay);
  return true;
}

Placement placement_of(const Records& records) {
  Placement placement{.is_written = true};
  std::map<std::string, Losses> totals;  // Each writer counts its own.
  std::set<std::string> seen;            // An agent that starts again repeats what it knows.
  for (const auto& [serial, record] : records) {
    std::string data;
    for (const auto& [number, piece] : record.pieces) data += piece;
    if (is_one_of(record.type, {record_type::kEvent, record_type::kDocument}) && !seen.insert(data).second)
      continue;
    if (std::ssize(record.pieces) != record.count ||
        !take(record.type, data, placement, totals[serial.substr(0, serial.find('.'))]))
      ++placement.outline.losses[loss::kDamagedFrame];
  }
  for (const auto& [writer, losses] : totals) add_losses(placement.outline.losses, losses);
  return placement;
}

void name_sources(Placement& placement, const std::string& id) {
  const RecordingFacts& facts = placement.facts();
  if (facts.agent != RecordingFacts::kOfNode)
    placement.sources[Exporter::kOurJob] = {{kJobIdLabel, id}, {kRecordingLabel, facts.recording}};
  if (!facts.agent.empty())
    placement.sources[Exporter::kOurNode] = {{label::kNode, facts.node}, {kJobIdLabel, ""}};
  if (facts.scheduler == kKubernetes && !facts.worker.empty())
    placement.sources[Exporter::kInferenceServer] = {{"namespace", facts.account}, {"pod", facts.worker}};
}

}  // namespace

std::vector<Placement> written_placements(Engine& engine, const JobCandidate& candidate) {
  if (!engine.has(engine_name::kRecord)) return {};
  const std::string of_job = label_is(kJobIdLabel, candidate.id);
  std::map<std::string, Records> recordings;
  for (const EngineSeries& piece :
       engine.samples(engine.selector({engine_name::kRecord}, of_job), engine.history())) {
    Record& record =
        recordings[label_value(piece.labels, kRecordingLabel)][label_value(piece.labels, "serial")];
    const std::string place = label_value(piece.labels, "piece");
    record.type = label_value(piece.labels, "type");
    record.count = parse_integer(place.substr(place.find('/') + 1)).value_or(0);
    record.pieces[parse_integer(place.substr(0, place.find('/'))).value_or(0)] =
        label_value(piece.labels, "data");
  }
  std::vector<Placement> found;
  Millis unended_since = kForever;
  for (const auto& [name, records] : recordings) {
    Placement placement = placement_of(records);
    if (!placement.outline.facts) continue;
    name_sources(placement, candidate.id);
    if (!placement.outline.ending) unended_since = std::min(unended_since, placement.facts().start);
    found.push_back(std::move(placement));
  }
  if (unended_since == kForever) return found;

  std::map<std::string, double> recorded;
  for (const EngineSeries& one :
       engine.statistic("max", engine.selector({engine_name::kRecorded}, of_job),
                        {std::max(unended_since - 1, engine.history().start), engine.history().end}))
    recorded[label_value(one.labels, kRecordingLabel)] =
        std::clamp(one.points[0].value, 0.0, to_seconds(kForever / 2));
  for (Placement& placement : found)
    placement.outline.sampled = {
        placement.facts().start,
        placement.facts().start + std::llround(recorded[placement.facts().recording] * kSecond)};
  return found;
}

const JobFinder kWrittenJobs{written_candidates, written_and_scraped_placements};

}  // namespace fw
