#include "formats/nccl/flight_record.h"

#include <algorithm>

#include "core/workload.h"
#include "formats/nccl/pickle.h"

namespace fw {

Result<Document> read_flight_record(std::string_view bytes, std::string_view file_name) {
  constexpr std::size_t kLongestName = 100, kMostGroups = 10'000, kLongestList = 1 << 20;
  const auto pickle = Pickle::parse(bytes);
  if (!pickle) return pickle.error();
  const Pickle& dump = *pickle;
  if (dump.field(dump.root(), "pg_config") == 0 && dump.field(dump.root(), "entries") == 0)
    return fail("this pickle is no dump of PyTorch's flight recorder");
  const std::string_view stem = file_name.substr(0, file_name.find_last_of("0123456789") + 1);
  const auto rank = parse_integer(stem.substr(stem.find_last_not_of("0123456789") + 1));
  if (!rank) return fail("a flight recorder's dump must have its rank at the end of its name, as in trace_3");

  Labels fields;
  const auto& entries = dump.items(dump.field(dump.root(), "entries"));
  set_figure(fields, "entries", entries.size());
  for (const Pickle::Id entry : entries) {
    const auto& group = dump.items(dump.field(entry, "process_group"));
    const auto sequence = dump.number(dump.field(entry, "collective_seq_id"));
    if (group.empty() || !sequence || dump.number(dump.field(entry, "is_p2p")) == 1.0 ||
        fields.size() > kMostGroups)
      continue;
    const std::string name(dump.text(group[0]).substr(0, kLongestName));
    if (dump.text(dump.field(entry, "state")) == "completed") {
      set_figure(fields, "completed/" + name, std::max(sequence, figure_in(fields, "completed/" + name)));
    } else if (*sequence <= figure_in(fields, "waits/" + name).value_or(*sequence)) {
      set_figure(fields, "waits/" + name, sequence);
      fields["operation/" + name] = dump.text(dump.field(entry, "profiling_name")).substr(0, kLongestName);
    }
  }
  const auto& groups = dump.items(dump.field(dump.root(), "pg_config"));
  std::size_t room = kLongestList;
  for (std::size_t i = 0; i + 1 < std::min(groups.size(), kMostGroups); i += 2) {
    const std::string_view members = dump.text(dump.field(groups[i + 1], "ranks"));
    if (members.size() > room) continue;
    room -= members.size();
    fields["ranks/" + std::string(dump.text(groups[i]).substr(0, kLongestName))] = members;
  }
  return Document{document_kind::kFlightRecord, {{label::kRank, std::to_string(*rank)}}, std::move(fields)};
}

}  // namespace fw
