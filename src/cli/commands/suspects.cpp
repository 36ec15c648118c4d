#include <functional>
#include <utility>

#include "cli/options/job_options.h"
#include "features/accounting/catch_up.h"
#include "features/health/cluster_health.h"
#include "features/health/health_output.h"
#include "features/health/health_watch.h"
#include "formats/slurm/hostlist.h"
#include "os/process/process.h"

namespace fw {
namespace {

Result<void> clear(const Context& context, const std::string& list) {
  const auto nodes = expand_hostlist(list);
  if (!nodes) return misuse("--clear: {}", nodes.error().message);
  if (nodes->empty()) return misuse("--clear needs a list of nodes, such as gpu7 or gpu[01-04]");
  return clear_suspects(context.settings, *nodes, user_name(context.environment), context.now, complain);
}

Result<void> suspects(Context& context) {
  if (context.settings.server) return context.store_folder().error();
  const auto window = duration_option(context, "--window");
  if (!window) return window.error();
  if (auto cleared = context.arguments.has("--clear")
                         ? clear(context, join(context.arguments.options.at("--clear"), ","))
                         : Result<void>();
      !cleared)
    return cleared;
  std::vector<std::string> warnings;
  auto found =
      read_suspects(site_stores(context.settings), context.settings.rules,
                    {context.now - window->value_or(kSuspectWindow), kForever}, context.now, warnings);
  if (!context.is_restricted()) warn_of(warnings);
  if (!found) return found.error();
  if (context.is_restricted())
    found =
        restricted({.suspects = std::move(*found)}, std::bind_front(&Context::may_see, &context)).suspects;
  const std::string hostlist = compress_hostlist(found->names());
  return context.arguments.has("--hostlist")
             ? print(hostlist + "\n")
             : context.print_answer(suspects_answer(*found, hostlist, context.terminal()));
}

}  // namespace

Command suspects_command() {
  return {"suspects",
          "List the nodes that lately had a hardware event, with the evidence",
          {},
          {{"--window", "DURATION", "How far back to look (default: 14d)"},
           {"--hostlist", "", "Print only the nodes, for sbatch --exclude"},
           {"--clear", "NODES", "Take these off the list"}},
          "  flopwatch suspects\n  sbatch --exclude=\"$(flopwatch suspects --hostlist)\" train.sh",
          suspects};
}

}  // namespace fw
