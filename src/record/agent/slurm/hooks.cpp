#include "record/agent/slurm/hooks.h"

#include <sys/stat.h>

#include <set>
#include "core/base/text.h"
#include "core/job/document.h"
#include "core/job/job.h"
#include "core/limits/cluster.h"
#include "formats/slurm/scontrol.h"
#include "os/files/access.h"
#include "os/files/files.h"
#include "os/process/clock.h"
#include "record/agent/gpu_table.h"
#include "sources/schedulers/slurm/slurm_gpus.h"

namespace fw {
namespace {

constexpr mode_t kOpenToAll = 0755, kReadByAll = 0644;

Result<void> leave_news(const std::string& state_folder, bool is_end, const SlurmJob& facts) {
  const auto folder = make_trusted_folder(state_folder + "/hooks", S_IRWXU);
  if (!folder) return folder.error();
  if (list_directory(*folder).value_or({}).size() >= limit::kHookNews.most)
    return fail("{}: {}", *folder, limit::kHookNews.refusal().message);
  const auto written =
      replace_file(fmt::format("{}/{:015}-{}.{}", *folder, wall_time(), facts.id, is_end ? "end" : "begin"),
                   Environment(to_fields(facts)).assignments(), Durability::kCacheOnly);
  return written ? Result<void>() : written.error();
}

Result<void> set_lines(const std::string& path, const std::vector<std::string>& lines) {
  if (lines.empty()) return remove_tree(path);
  const std::string text = join(lines, "\n") + "\n";
  const auto written = replace_file(
      path,
      [&](int file) {
        std::string_view left = text;
        return ::fchmod(file, kReadByAll) == 0 && write_all(file, left);
      },
      Durability::kCacheOnly);
  return written ? Result<void>() : written.error();
}

// Takes the job out of every file, since an epilog is not always told its GPUs, and then adds it to those
// named.
Result<void> keep_mapping(const std::string& path, const std::string& id, const std::string& line,
                          const std::set<std::string>& names, bool holds_several) {
  const auto folder = make_trusted_folder(path, kOpenToAll);
  if (!folder) return folder.error();
  std::set<std::string> files = names;
  for (const std::string& name : list_directory(*folder).value_or({})) files.insert(name);
  for (const std::string& name : files) {
    const std::string file = fmt::format("{}/{}", *folder, name), text = read_trusted_file(file).value_or("");
    std::vector<std::string> lines;
    bool changes = names.contains(name);
    for (const std::string_view old : split(text, '\n')) {
      const bool is_ours = old.substr(0, old.find(' ')) == id;
      changes |= is_ours;
      if (!old.empty() && !is_ours && (holds_several || !names.contains(name))) lines.emplace_back(old);
    }
    if (names.contains(name)) lines.push_back(line);
    if (auto set = changes ? set_lines(file, lines) : Result<void>(); !set) return set;
  }
  return {};
}

Result<void> keep_mappings(const AgentOptions& options, bool is_end, const SlurmJob& facts) {
  const GpuTable table = GpuTable::read(options.state_folder + "/gpus", options.host_root);
  const std::string list = is_end ? "" : facts.gpu_list(), node = facts.node_name;
  const auto [names, doubt] =
      list.empty()
          ? NamedGpus()
          : name_slurm_gpus(
                list,
                read_node_gres({facts.slurm_conf, options.host_root, node.empty() ? options.node : node}),
                table.units(), options.gpu_order);
  if (!doubt.empty()) return fail("no mapping file is written, since the job's GPUs are a guess: {}", doubt);
  std::vector<std::string> unknown;
  std::set<std::string> indexes, uuids;
  for (const auto& [unit, share] : table.resolve(join(names, ","), unknown)) {
    indexes.insert(replace_all(gpu_display_name(unit.labels), "/", "."));
    uuids.insert(as_file_name(unit.uuid()));
  }
  for (const std::string& entry : unknown) {
    if (entry.starts_with("GPU-") || entry.starts_with("MIG-")) uuids.insert(as_file_name(entry));
  }
  // Jobs that share a GPU may start together. The caller limits the wait.
  auto lock = lock_file(options.state_folder + "/mapping-lock");
  for (; !lock && path_exists(options.state_folder + "/mapping-lock");
       lock = lock_file(options.state_folder + "/mapping-lock"))
    sleep_for(2);
  const std::string& id = facts.id;
  const auto dcgm = options.dcgm_mapping.empty()
                        ? Result<void>()
                        : keep_mapping(options.dcgm_mapping, id, id, indexes, /*holds_several=*/true);
  const auto jobstats =
      options.jobstats_mapping.empty()
          ? Result<void>()
          : keep_mapping(options.jobstats_mapping, id, id + " " + facts.uid, uuids, /*holds_several=*/false);
  return dcgm ? jobstats : dcgm;
}

}  // namespace

Result<void> run_hook(bool is_end, const AgentOptions& options) {
  // The controller has no agent, and no GPUs of the job's.
  if (options.environment.text("SLURM_SCRIPT_CONTEXT").ends_with("slurmctld")) return {};
  const SlurmJob facts = facts_from_hook(options.environment.variables());
  if (!is_slurm_id(facts.id)) return fail("there is no SLURM_JOB_ID: this is for Slurm to run");
  const auto left = leave_news(options.state_folder, is_end, facts);
  const auto mapped = options.dcgm_mapping.empty() && options.jobstats_mapping.empty()
                          ? Result<void>()
                          : keep_mappings(options, is_end, facts);
  return left ? mapped : left;
}

std::vector<HookMessage> read_hook_news(const std::string& state_folder) {
  std::vector<HookMessage> all;
  for (const std::string& name : list_directory(state_folder + "/hooks").value_or({})) {
    const auto time = parse_integer(name.substr(0, name.find('-')));
    if (!time || name.ends_with(".tmp")) continue;
    const std::string path = fmt::format("{}/hooks/{}", state_folder, name);
    all.push_back(
        {*time, name.ends_with(".end"),
         from_fields<SlurmJob>(Environment::parse(read_trusted_file(path).value_or("")).variables()), path});
  }
  return all;
}

}  // namespace fw
