#include "formats/fabric/ufm.h"

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/hardware/link.h"
#include "core/job/document.h"
#include "core/limits/devices.h"
#include "formats/fabric/port_tools.h"
#include "formats/text/cells.h"
#include "formats/text/local_time.h"
#include "formats/text/timestamp.h"

namespace fw {
namespace {

constexpr std::pair<const char*, std::optional<double> LinkStatus::*> kNumbers[] = {
    {"time_since_last_clear_min", &LinkStatus::up_minutes},
    {"link_down_ib", &LinkStatus::link_downs},
    {"link_down", &LinkStatus::link_downs},
    {"symbol_errors", &LinkStatus::symbol_errors},
    {"portrcverrors", &LinkStatus::receive_errors},
    {"temperature", &LinkStatus::temperature},
    {"module_temperature", &LinkStatus::temperature}};

struct Port {
  LinkStatus latest;
  Millis time = -kForever;
  std::vector<std::pair<Millis, double>> link_downs;
  RepeatedHour autumn;
};

std::optional<double> most_in_a_day(std::vector<std::pair<Millis, double>> counts) {
  if (counts.size() < 2) return std::nullopt;
  std::ranges::stable_sort(counts, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<double> grown(counts.size());
  double most = 0;
  for (std::size_t to = 1, from = 0; to < counts.size(); ++to) {
    // A fall is a clear. A rise over more than a day cannot be placed within one.
    const double rise =
        counts[to].second - (counts[to].second < counts[to - 1].second ? 0 : counts[to - 1].second);
    grown[to] = grown[to - 1] + rise;
    while (counts[to].first - counts[from].first > kDay) ++from;
    most = std::max(most, grown[to] - grown[from]);
  }
  return most;
}

class UfmParser : public LogParser {
 public:
  Result<void> take(const Line& line) override {
    if (starts_ufm_table(line.text)) {
      delimiter_ = contains(line.text, ",") ? ',' : contains(line.text, ";") ? ';' : '\t';
      split_cells(line.text, delimiter_, cells_);
      columns_.clear();

      for (std::size_t i = 0; i < cells_.size(); ++i) columns_[lower(cells_[i])] = i;
      width_ = cells_.size();
    } else if (width_ > 0 && !trim(line.text).empty() && !line.text.starts_with('#')) {
      split_cells(line.text, delimiter_, cells_);
      if (cells_.size() == width_ && line.end != Line::End::kCut) return take_row();
      ++losses_[loss::kDamagedLine];
    }
    return {};
  }

  Result<GpuLog> finish(const LogOptions& /*options*/) override {
    if (ports_.empty()) return fail("the UFM table has no whole row");
    GpuLog log = GpuLog::of_documents({});
    for (auto& [name, port] : ports_) {
      port.latest.link_downs_in_a_day = most_in_a_day(std::move(port.link_downs));
      log.documents.push_back(to_document(port.latest));
    }
    log.losses = losses_;
    return log;
  }

 private:
  std::string_view cell(const char* name) const {
    const auto column = columns_.find(name);
    return column == columns_.end() || is_missing_cell(cells_[column->second]) ? "" : cells_[column->second];
  }

  // Spreadsheets of some countries write a comma for the point.
  std::string figure(const char* name) const { return replace_all(cell(name), ",", "."); }

  LinkStatus link_of_row(const std::string& name) const {
    LinkStatus link{.labels = {{label::kPort, name}},
                    .fec = lower(cell("active_fec")),
                    .cable = lower(cell("cable_type")),
                    .raw_ber = parse_bit_error_rate(figure("total_raw_ber")),
                    .effective_ber = parse_bit_error_rate(figure("effective_ber")),
                    .symbol_ber = parse_bit_error_rate(figure("symbol_ber"))};
    if (!cell("node_description").empty()) link.labels[label::kNode] = cell("node_description");
    for (const auto& [column, field] : kNumbers) {
      if (const auto value = parse_number(figure(column)); value >= 0.0) link.*field = value;
    }
    if (const std::string state = lower(cell("phy_state")); !state.empty())
      link.state = state == "5" || contains(state, "up") || state == "active" ? "active" : "down";
    return link;
  }

  Result<void> take_row() {
    constexpr double kLatestMicros = 1e17, kEarliestMicros = 1e14;
    const std::string_view guid = cell("node_guid").empty() ? cell("port_guid") : cell("node_guid");
    const std::string name = fmt::format("{}:{}", guid, cell("port_number"));
    const auto micros = parse_number(cell("timestamp"));
    const Timestamp stamp = micros > kEarliestMicros && micros < kLatestMicros
                                ? Timestamp{.month_first = static_cast<Millis>(*micros / 1000)}
                                : parse_timestamp(cell("timestamp")).value_or(Timestamp{});
    if (stamp.form == Timestamp::Form::kUnclearZone) return Error{explain_unclear_zone(cell("timestamp"))};
    Port& port = ports_[name];
    const auto time =
        stamp.is_local && stamp.month_first ? port.autumn.in_order(*stamp.month_first) : stamp.month_first;
    LinkStatus link = link_of_row(name);
    if (link.link_downs && time) port.link_downs.emplace_back(*time, *link.link_downs);
    if (time.value_or(port.time) < port.time) return {};
    port.time = time.value_or(port.time);
    port.latest = std::move(link);
    return ports_.size() > limit::kFabricPorts.most ? limit::kFabricPorts.refusal() : Result<void>();
  }

  char delimiter_ = ',';
  std::size_t width_ = 0;
  std::map<std::string, std::size_t, std::less<>> columns_;
  std::vector<std::string_view> cells_;
  std::map<std::string, Port> ports_;
  Losses losses_;
};

}  // namespace

bool starts_ufm_table(std::string_view line) {
  if (!contains(line, "_guid") && !contains(line, "_GUID") && !contains(line, "_Guid")) return false;
  return contains(lower(line), "port_number");
}

std::unique_ptr<LogParser> make_ufm_parser() { return std::make_unique<UfmParser>(); }

}  // namespace fw
