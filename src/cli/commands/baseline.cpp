#include "cli/options/job_options.h"
#include "features/accounting/catch_up.h"
#include "features/health/health_output.h"
#include "formats/slurm/hostlist.h"
#include "os/files/files.h"
#include "render/report/report_checks.h"
#include "store/ledger/node_history.h"

namespace fw {
namespace {

Result<std::vector<Benchmark>> read_results_in(const Context& context, const std::string& path,
                                               const std::vector<std::string>& nodes) {
  auto logs = read_logs(context, {path});
  if (!logs) return logs.error();
  std::vector<Benchmark> results = benchmarks_in(*logs->documents(logs->job()));
  if (results.empty())
    return fail("{} holds no result of HPL, HPL-MxP, HPCG, nccl-tests, fio or MLPerf", printable(path));
  for (Benchmark& result : results) assign_nodes(result, nodes, path);
  return results;
}

Result<std::vector<Benchmark>> read_results(const Context& context) {
  const auto nodes = expand_hostlist(context.arguments.text("--node"));
  if (!nodes) return misuse("--node: {}", nodes.error().message);
  std::vector<Benchmark> all;
  for (const std::string& operand : std::span(context.arguments.operands).subspan(1)) {
    const bool is_folder = file_status(operand).value_or(FileStatus{}).is_directory;
    for (const std::string& name :
         is_folder ? list_directory(operand).value_or({}) : std::vector<std::string>{""}) {
      if (name.starts_with('.')) continue;
      const auto results =
          read_results_in(context, is_folder ? fmt::format("{}/{}", operand, name) : operand, *nodes);
      if (!results && !is_folder) return results.error();
      if (!results) complain("warning: passed over " + results.error().message);
      for (Benchmark& result : results.value_or({})) all.push_back(std::move(result));
    }
  }
  const auto given = [&](const char* option) {
    return context.arguments.has(option) ? std::optional(context.arguments.text(option)) : std::nullopt;
  };
  for (Benchmark& result : all) complete_mlperf(result, given("--division"), given("--round"));
  return all.empty() ? fail("there is no result in those files") : Result(merge_repeats(all));
}

Result<void> add(const Context& context, std::vector<Benchmark> results) {
  const auto refused = std::erase_if(results, [](const Benchmark& result) {
    if (!result.is_usable())
      complain(printable(fmt::format("left out {} {} of {}: {}", result.kind, result.name,
                                     join(result.nodes, ","), result.reason)));
    return !result.is_usable();
  });
  for (Benchmark& result : results)
    std::tie(result.stored, result.label) = std::pair(context.now, context.arguments.text("--label"));
  auto ledger = open_ledger_to_write(site_stores(context.settings));
  if (auto added = ledger ? add_baselines(ledger->database(), results) : ledger.error(); !added) return added;
  update_ledger_copy(context.settings, *ledger, complain);
  const Sheet sheet = benchmarks_sheet(results);
  const auto printed =
      context.print_answer({{sheet},
                            fmt::format("Stored {}.\n{}", counted(std::ssize(results), "baseline"),
                                        results.size() > 24 ? "" : sheet_text(sheet, context.terminal()))});
  return !printed || refused == 0 ? printed
                                  : Error{.message = counted(static_cast<std::int64_t>(refused), "result") +
                                                     " could not be a baseline",
                                          .kind = ErrorKind::kFault};
}

Result<std::vector<Benchmark>> stored_baselines(const Context& context) {
  auto ledger = Ledger::open(context.settings.ledger_address(), Access::kRead);
  if (!ledger) return ledger.error().is_absent() ? Result(std::vector<Benchmark>()) : ledger.error();
  auto stored = read_baselines(ledger->database());
  if (stored && context.arguments.has("--label"))
    std::erase_if(*stored,
                  [&](const Benchmark& one) { return one.label != context.arguments.text("--label"); });
  return stored && stored->empty() && context.arguments.has("--label")
             ? fail("no baseline has the label {}", quoted_excerpt(context.arguments.text("--label")))
             : stored;
}

Result<void> check(const Context& context) {
  const auto percent_given = context.arguments.has("--tolerance")
                                 ? parse_number(replace_all(context.arguments.text("--tolerance"), "%", ""))
                                 : 3.0;
  if (!(percent_given > 0.0 && percent_given < 100.0))
    return misuse("--tolerance is a percentage, such as 3");
  auto stored = stored_baselines(context);
  if (!stored) return stored.error();
  const auto results = context.arguments.operands.size() > 1 ? read_results(context) : take_latest(*stored);
  if (!results) return results.error();
  if (results->empty())
    return fail("no baseline is stored. Give result files, or store some with flopwatch baseline add");
  const BaselineVerdict verdict = judge_benchmarks(*results, *stored, *percent_given / 100);
  const auto printed =
      context.print_answer(baseline_answer(verdict, context.terminal(), context.arguments.has("--all")));
  return printed && verdict.has_fault()
             ? Error{.message = "some results fall short, or are not valid", .kind = ErrorKind::kFault}
             : printed;
}

Result<void> baseline(Context& context) {
  const std::string& action = context.arguments.operands[0];
  if (action == "check") return check(context);
  if (action != "add")
    return misuse("baseline takes add or check, not {}.{}", quoted_excerpt(action),
                  did_you_mean(action, {"add", "check"}));
  if (context.arguments.operands.size() < 2)
    return misuse("baseline add needs result files, or a folder of them");
  auto results = read_results(context);
  return results ? add(context, std::move(*results)) : results.error();
}

}  // namespace

Command baseline_command() {
  return {"baseline",
          "Store benchmark results, and find slow nodes and regressions",
          {"ACTION", "add FILE..., or check [FILE...]", 1, kAnyNumber},
          {{"--node", "NODES",
            "Where it ran (default: as the output says, else the file's name up to its first dot)"},
           {"--label", "TEXT", "What to store them under, or to compare with, such as driver-570"},
           {"--tolerance", "PERCENT", "How far a result may fall short (default: 3)"},
           {"--division", "NAME", "MLPerf's, where the log does not say"},
           {"--round", "VERSION", "MLPerf's version, where the log does not say"},
           {"--all", "", "Show every sound result, however many"}},
          "  flopwatch baseline add --label driver-570 results/\n  flopwatch baseline check after-update/",
          baseline};
}

}  // namespace fw
