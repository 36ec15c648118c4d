#include "cli/options/job_options.h"
#include "cli/options/model_options.h"
#include "core/base/text.h"
#include "core/job/document.h"
#include "features/accounting/accounting_import.h"
#include "features/accounting/catch_up.h"
#include "os/process/clock.h"
#include "os/process/process.h"
#include "query/jobs/find_job.h"
#include "query/jobs/job_list.h"
#include "render/jobs/job_list.h"
#include "store/files/log_store.h"
#include "store/folder/import_logs.h"
#include "store/folder/layout.h"
#include "store/folder/transfer.h"
#include "store/prometheus/write/send_job.h"

namespace fw {
namespace {

Result<Job> import_into(const Context& context, LogStore& logs, FolderStore& store) {
  const Arguments& arguments = context.arguments;
  if (!arguments.has("--job")) {
    return import_as_new_job(logs, context.settings.store,
                             {.name = arguments.text("--name"),
                              .user = user_name(context.environment),
                              .node = arguments.text("--node"),
                              .now = context.now});
  }
  const auto job = find_job(store, arguments.text("--job"));
  if (!job) return job.error();
  if (!*job) return no_such_job(store, arguments.text("--job"));
  if (auto added = import_into_job(logs, store, **job, arguments.text("--node")); !added)
    return added.error();
  return **job;
}

struct Imported {
  std::string id;
  Job source;
};

Result<Imported> import_logs(const Context& context, const std::string& folder) {
  auto logs = read_logs(context, context.arguments.operands);
  if (!logs) return logs.error();
  if (context.settings.rules.model != ModelSpec()) logs->add(to_document(context.settings.rules.model));
  FolderStore store(folder, context.now);
  const auto job = import_into(context, *logs, store);
  return job ? Result(Imported{job->id, logs->job()}) : job.error();
}

Result<Imported> import_whole_job(const Context& context, const std::string& folder) {
  if (context.arguments.has("--job") || context.arguments.has("--node"))
    return misuse("a bundle is a whole job, so --job and --node do not apply");
  const auto bundle = BundleStore::open(context.arguments.operands[0], context.now);
  if (!bundle) return bundle.error();
  const auto id = import_bundle(*bundle, folder, context.arguments.text("--name"), context.now);
  return id ? Result(Imported{*id, bundle->folder().job}) : id.error();
}

Result<Imported> send_to_engine(const Context& context, Store& from, const Job& job, RecordingFacts facts) {
  if (context.arguments.has("--name")) facts.name = context.arguments.text("--name");
  facts.id = make_job_id(random_bits());
  facts.created = context.now;
  facts.recording = make_job_id(random_bits());
  const auto sent = send_job(from, job, facts, context.settings.engine);
  return sent ? Result(Imported{facts.id, job}) : sent.error();
}

Result<Imported> import_into_engine(const Context& context, bool is_whole_job) {
  const Arguments& arguments = context.arguments;
  if (arguments.has("--job")) return misuse("--job needs a folder as its store, and not an engine");
  if (is_whole_job) {
    auto bundle = BundleStore::open(arguments.operands[0], context.now);
    return bundle ? send_to_engine(context, *bundle, bundle->folder().job, {bundle->folder().job})
                  : bundle.error();
  }
  auto logs = read_logs(context, arguments.operands);
  if (!logs) return logs.error();
  if (context.settings.rules.model != ModelSpec()) logs->add(to_document(context.settings.rules.model));
  logs->place_on_node(arguments.text("--node"), {});
  RecordingFacts facts{logs->job(), "", arguments.text("--node")};
  facts.user = user_name(context.environment);
  return send_to_engine(context, *logs, logs->job(), facts);
}

Result<void> import_into_ledger(const Context& context) {
  const Arguments& arguments = context.arguments;
  if (arguments.has("--job") || arguments.has("--name") || arguments.has("--node"))
    return misuse("sacct's output holds many jobs, so --job, --name and --node do not apply");
  auto ledger = open_ledger_to_write(site_stores(context.settings));
  if (!ledger) return ledger.error();
  const auto read = import_accounting(arguments.operands, accounting_options(context), *ledger, complain);
  update_ledger_copy(context.settings, *ledger, complain);
  if (!read) return read.error();
  const SacctCounts& all = *read;
  if (all.runs == 0 && all.damaged > 0) return fail("no row could be read");
  return context.print_answer(counts_answer(
      {{"runs", all.runs}, {"steps", all.steps}, {"waiting", all.waiting}, {"damaged", all.damaged}},
      fmt::format("Imported {} of Slurm jobs into the ledger{}.\nMore: flopwatch list\n",
                  counted(all.runs, "run"),
                  all.waiting > 0 ? fmt::format(", without {} still waiting", all.waiting) : "")));
}

Result<void> import_files(Context& context) {
  const Arguments& arguments = context.arguments;
  if (arguments.has("--job") && arguments.has("--name"))
    return misuse("--name is for a new job, and --job adds to one that has a name");
  const bool is_engine = context.settings.engine.url.has_value();
  const auto folder = context.store_folder();
  if (!folder && !is_engine) return folder.error();
  if (is_accounting_file(context, arguments.operands[0])) return import_into_ledger(context);
  const bool is_whole_job = arguments.operands.size() == 1 && is_bundle(arguments.operands[0]);
  if (!is_engine) remove_abandoned_work(*folder);
  const auto imported = is_engine ? import_into_engine(context, is_whole_job)
                                  : (is_whole_job ? import_whole_job : import_logs)(context, *folder);
  if (!imported) return imported.error();

  const auto opened =
      is_engine ? context.open_local(wall_time()) : std::make_unique<FolderStore>(*folder, context.now);
  Store& store = *opened;
  auto stored = find_job(store, imported->id);
  if (!stored) return stored.error();
  if (!*stored) return no_such_job(store, imported->id);
  Job& job = **stored;
  if (auto refreshed = refresh_summary(store, job, context.settings.rules); !refreshed) return refreshed;
  return context.print_answer(import_answer(job, imported->source, is_whole_job));
}

}  // namespace

Command import_command() {
  return {"import",
          "Store logs, profiles or a bundle as a job, or add sacct's output to the ledger",
          {"PATH", "Log files or folders, or one bundle; - is standard input", 1, kAnyNumber},
          std::vector<Option>{{"--name", "NAME", "The job's name (default: the file's)"},
                              {"--job", "JOB", "Add the logs to this job instead"},
                              {"--node", "NAME", "The machine that the logs are from"},
                              {"--cluster", "NAME", "For sacct's output without that column: the cluster"},
                              share_arguments_option()} +
              log_options() + model_options(),
          "  flopwatch import gpu-log.csv --name baseline\n  flopwatch import dcgm.log --job last --interval "
          "1s --log-start '2026-03-11 15:00'",
          import_files};
}

}  // namespace fw
