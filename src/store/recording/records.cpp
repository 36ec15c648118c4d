#include "store/recording/records.h"

#include <nlohmann/json.hpp>

#include "core/job/command_line.h"

namespace fw {
namespace {

using Json = nlohmann::json;

// Each record lists its fields once, for a Writer or a Reader to visit.
struct Writer {
  Json json = Json::object();

  template <class T>
  void operator()(const char* key, const T& value) {
    json[key] = value;
  }
  template <class T>
  void operator()(const char* key, const std::optional<T>& value) {
    if (value) json[key] = *value;
  }
  void operator()(const char* key, const Schedule& value) { json[key] = value.to_string(); }
  void operator()(const char* key, const JobState& value) { json[key] = job_state_name(value); }
  void operator()(const char* key, const FaultClass& value) { json[key] = fault_class_name(value); }
};

struct Reader {
  const Json& json;

  template <class T>
  void operator()(const char* key, T& value) const {
    if (json.contains(key)) value = json[key].get<T>();
  }
  template <class T>
  void operator()(const char* key, std::optional<T>& value) const {
    if (json.contains(key)) value = json[key].get<T>();
  }
  void operator()(const char* key, Schedule& value) const {
    value = Schedule::parse(json.value(key, "")).value_or({});
  }
  void operator()(const char* key, JobState& value) const {
    value = parse_job_state(json.value(key, "")).value_or(JobState::kUnfinished);
  }
  void operator()(const char* key, FaultClass& value) const {
    value = parse_fault_class(json.value(key, ""));
  }
};

// Earlier releases knew fewer secrets, and what they stored is masked as it is read.
void command_field(Writer& visit, const std::string& command) { visit("command", command); }
void command_field(const Reader& visit, std::string& command) {
  visit("command", command);
  command = masked_again(command);
}

void job_fields(auto& visit, auto& facts) {
  visit("id", facts.id);
  visit("name", facts.name);
  visit("user", facts.user);
  command_field(visit, facts.command);
  visit("kind", facts.kind);
  visit("scheduler", facts.scheduler);
  visit("cluster", facts.cluster);
  visit("scheduler_ids", facts.scheduler_ids);
  visit("created", facts.created);
  visit("start", facts.start);
  visit("schedule", facts.schedule);
  visit("from_log", facts.from_log);
  visit("dated", facts.dated);
  visit("simulated", facts.simulated);
  visit("account", facts.account);
  visit("partition", facts.partition);
  visit("qos", facts.qos);
  visit("reservation", facts.reservation);
  visit("endless", facts.endless);
  visit("tags", facts.tags);
}

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

void fields(auto& visit, Is<RecordingFacts> auto& facts) {
  job_fields(visit, facts);
  visit("recording", facts.recording);
  visit("node", facts.node);
  visit("launch", facts.launch);
  visit("process", facts.process);
  visit("agent", facts.agent);
  visit("uid", facts.uid);
  visit("worker", facts.worker);
}

void fields(auto& visit, Is<Event> auto& event) {
  visit("time", event.time);
  visit("kind", event.kind);
  visit("labels", event.labels);
  visit("code", event.code);
  visit("class", event.fault_class);
  visit("text", event.text);
}

void fields(auto& visit, Is<Document> auto& document) {
  visit("kind", document.kind);
  visit("labels", document.labels);
  visit("fields", document.fields);
}

void fields(auto& visit, Is<Ending> auto& ending) {
  visit("time", ending.time);
  visit("exit_code", ending.exit_code);
  visit("signal", ending.signal);
  visit("detached", ending.detached);
  visit("scheduler_state", ending.scheduler_state);
  visit("cancel_reason", ending.cancel_reason);
}

void fields(auto& visit, Is<Losses> auto& losses) { visit("losses", losses); }

void fields(auto& visit, Is<KeptJob> auto& kept) {
  job_fields(visit, kept.job);
  fields(visit, kept.job.ending);
  fields(visit, kept.job.losses);
  visit("state", kept.job.state);
  visit("other_names", kept.job.other_names);
  visit("latest_launch", kept.job.latest_launch);
  visit("recordings", kept.job.recordings);
  visit("ended_in_latest_launch", kept.job.ended_in_latest_launch);
  visit("files", kept.files_stamp);
  if constexpr (!std::is_const_v<std::remove_reference_t<decltype(kept)>>) kept.job.summary.emplace();
  auto& summary = *kept.job.summary;
  visit("rules", summary.rules);
  visit("verdict", summary.verdict);
  visit("headline", summary.headline);
  visit("gpus", summary.gpus);
  visit("gpu_hours", summary.gpu_hours);
  visit("gpu_utilization", summary.gpu_utilization);
  visit("columns", summary.columns);
  visit("account", summary.account);
  visit("cause", summary.cause);
  visit("step_seconds", summary.step_seconds);
  visit("tokens_per_second", summary.tokens_per_second);
  visit("samples_per_second", summary.samples_per_second);
  visit("loss", summary.loss);
  visit("diverged", summary.diverged);
  visit("nodes", summary.nodes);
}

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string encode_fields(const auto& record) {
  Writer writer;
  fields(writer, record);
  return dump(writer.json);
}

void read(const Json& json, auto& record) {
  const Reader reader{json};
  fields(reader, record);
}

void read(const Json& json, JobPage& page) {
  for (const Json& record : json.at("records")) {
    KeptJob kept;
    read(record, kept);
    if (kept.job.summary->rules.empty()) kept.job.summary.reset();
    page.jobs.push_back(std::move(kept.job));
  }
  if (json.at("next").is_string()) page.next = json["next"];
  page.problems = json.value("notes", std::vector<std::string>());
}

void read(const Json& json, SeriesDefinitions& definitions) {
  for (const Json& subject : json.at("subjects")) {
    for (const Json& series : subject.at("series")) {
      const auto kind = parse_kind(series.at(2).get<std::string>());
      if (!kind) continue;  // A kind of a later release, such as a histogram.
      definitions.emplace_back(series.at(0).get<SeriesId>(),
                               SeriesInfo{series.at(1).get<std::string>(), *kind, series.at(3).get<double>(),
                                          subject.at("labels").get<Labels>()});
    }
  }
}

}  // namespace

std::string encode(const RecordingFacts& facts) { return encode_fields(facts); }
std::optional<std::string> with_secrets_masked(std::string_view facts) {
  Json json = Json::parse(facts, nullptr, false);
  if (!json.is_object() || !json["command"].is_string()) return std::nullopt;
  const std::string stored = json["command"].get<std::string>(), masked = masked_again(stored);
  if (masked == stored) return std::nullopt;
  json["command"] = masked;
  return dump(json);
}

std::string encode(const Event& event) { return encode_fields(event); }
std::string encode(const Document& document) { return encode_fields(document); }
std::string encode(const Losses& losses) { return encode_fields(losses); }
std::string encode(const Ending& ending) { return encode_fields(ending); }
std::string encode(const KeptJob& kept) { return encode_fields(kept); }

std::string encode(const JobPage& page) {
  Json records = Json::array();
  for (Job job : page.jobs) {
    job.summary = job.summary.value_or(JobSummary{});
    const KeptJob kept{std::move(job)};
    Writer writer;
    fields(writer, kept);
    records.push_back(std::move(writer.json));
  }
  return dump({{"schema", 1},
               {"records", records},
               {"next", page.next.empty() ? Json() : Json(page.next)},
               {"notes", page.problems}});
}

std::string encode(const SeriesDefinitions& definitions) {
  Json subjects = Json::array();
  const Labels* labels = nullptr;
  for (const auto& [id, info] : definitions) {
    if (!labels || *labels != info.labels) subjects.push_back({{"labels", info.labels}});
    labels = &info.labels;
    subjects.back()["series"].push_back(Json::array({id, info.key, kind_name(info.kind), info.precision}));
  }
  return dump({{"subjects", subjects}});
}

template <class Record>
std::optional<Record> decode(std::string_view payload) {
  const Json json = Json::parse(payload, nullptr, false);
  if (!json.is_object()) return std::nullopt;
  try {
    Record record;
    read(json, record);
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

template std::optional<RecordingFacts> decode(std::string_view);
template std::optional<SeriesDefinitions> decode(std::string_view);
template std::optional<Event> decode(std::string_view);
template std::optional<Document> decode(std::string_view);
template std::optional<Losses> decode(std::string_view);
template std::optional<Ending> decode(std::string_view);
template std::optional<KeptJob> decode(std::string_view);

template std::optional<JobPage> decode(std::string_view);

}  // namespace fw
