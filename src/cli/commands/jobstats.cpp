#include <syslog.h>

#include "cli/context.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/jobstats/jobstats_lookup.h"
#include "features/jobstats/jobstats_text.h"
#include "features/jobstats/rules/jobstats_summary.h"
#include "formats/slurm/js1.h"
#include "sources/schedulers/slurm/slurm_tools.h"

namespace fw {
namespace {

Error no_data(const JobstatsReport& report, const JobstatsOptions& options) {
  if (!options.is_short(report.seconds))
    return fail(
        "no data was found for job {}: it has no stored summary, and no recording that you may read. If it "
        "ran on another cluster, name that with -c",
        report.typed_id);
  if (const auto seff = ask_slurm({"seff", report.typed_id})) {
    for (const std::string_view line : split(trim(*seff), '\n'))
      static_cast<void>(print(printable(line) + "\n"));
  }
  return fail("job {} was too short to have statistics", report.typed_id);
}

Result<void> show_job(const Context& context, const JobstatsLookup& lookup, const std::string& id) {
  const Arguments& arguments = context.arguments;
  const JobstatsOptions& options = lookup.options;
  if (!is_slurm_id(id))
    return misuse("{} is not a Slurm job id such as 12345, 12345_7 or 12345+1", quoted_excerpt(id));
  auto report = lookup.find(id);
  if (!report) return report.error();
  const JobstatsSummary& summary = report->summary;
  if (arguments.has("--base64"))
    return print(options.is_short(report->seconds) ? "Short\n"
                 : summary.nodes.empty()           ? "None\n"
                                                   : encode_js1(summary).substr(kJs1Prefix.size()) + "\n");
  if (arguments.has("--json") || context.is_machine_readable()) return print(indented_jobstats_json(summary));
  if (summary.nodes.empty()) return no_data(*report, options);
  if (arguments.has("--batch-script")) report->script = lookup.batch_script(id);
  report->complete(lookup.rules, options);
  return print(jobstats_text(*report, options, context.terminal().colour && !arguments.has("-n")));
}

Result<void> jobstats(Context& context, const JobstatsOptions& options) {
  const Arguments& arguments = context.arguments;
  const CommonSettings& settings = context.settings;
  const auto store = context.open_store();
  if (!store) return store.error();
  const std::string cluster = arguments.text("--cluster");
  JobstatsLookup lookup{**store,
                        settings.ledger_address(),
                        options.clusters.contains(cluster) ? options.clusters.at(cluster) : cluster,
                        settings.rules,
                        options,
                        arguments.has("--base64") ? stored_columns(settings.rules) : settings.rules.columns,
                        arguments.has("--force"),
                        context.now,
                        [&](const std::string& text) {
                          if (arguments.has("--debug"))
                            static_cast<void>(print("DEBUG: " + printable(text) + "\n"));
                          if (arguments.has("--syslog")) ::syslog(LOG_INFO, "%s", printable(text).c_str());
                        },
                        settings.engine};
  if (context.is_restricted())
    lookup.may_see = [&](const AccountedRun& run) { return context.may_see(run.user, run.account); };
  // One bad id must not hide the others' reports.
  Result<void> outcome;
  for (const std::string& id : arguments.operands) {
    auto shown = show_job(context, lookup, id);
    if (!shown && !outcome) complain(outcome.error().message);
    if (!shown) outcome = std::move(shown);
  }
  return outcome;
}

}  // namespace

Command jobstats_command() {
  return {"jobstats",
          "Show Slurm jobs as Princeton Jobstats does",
          {"JOBID", "Such as 12345, 12345_7 or 12345+1", 1, kAnyNumber},
          {{"-c,--cluster", "NAME", "The cluster that it ran on"},
           {"-j,--json", "", "Print the summary as JSON"},
           {"-b,--base64", "", "Print the summary as it is stored, without JS1:"},
           {"-f,--force", "", "Ignore a stored summary, and work it out"},
           {"-n", "", "Plain text, as with --no-color"},
           {"-B,--batch-script", "", "Show the job's script too"},
           {"-d,--debug", "", "Say where the figures come from"},
           {"-S,--syslog", "", "The same, to the system log"}},
          "  flopwatch jobstats 12345\n  ln -s flopwatch /usr/local/bin/jobstats    then:  jobstats -j 12345",
          [](Context& context, const Settings& all) { return jobstats(context, all.jobstats); },
          BadSettings::kStop,
          "jobstats has no CSV. flopwatch report has"};
}

}  // namespace fw
