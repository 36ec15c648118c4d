#include "cli/options/sweep_options.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/text.h"
#include "core/job/secrets.h"
#include "query/jobs/job_reader.h"

namespace fw {

std::set<std::string> tags_in(const Arguments& arguments) {
  std::set<std::string> tags;
  for (const std::string& tag : arguments.list("--tag")) tags.insert(mask_secrets(tag));
  return tags;
}

Option tagged_jobs_option() { return {"--tag", "TAG", "Take every job that has this tag"}; }

Result<std::vector<OpenJob>> open_tagged_jobs(const Context& context) {
  std::vector<OpenJob> jobs;
  if (!context.arguments.has("--tag")) return jobs;
  const std::set<std::string> tags = tags_in(context.arguments);
  if (tags.empty()) return misuse("--tag needs a word");
  auto opened = context.open_store();
  if (!opened) return opened.error();
  const std::shared_ptr<Store> store = std::move(*opened);
  auto found = all_jobs(*store, {.tags = tags});
  if (!found) return found.error();
  warn_of(found->problems);
  if (found->jobs.empty())
    return fail("no job has the tag {}. flopwatch run --tag gives one",
                quoted_excerpt(join({tags.begin(), tags.end()}, ",")));
  for (Job& job : found->jobs) jobs.push_back({store, std::move(job)});
  std::ranges::reverse(jobs);
  return jobs;
}

Terminal terminal_for_tables(const Context& context) {
  Terminal terminal = context.terminal();
  terminal.width = std::max(terminal.width, context.columns_on(STDOUT_FILENO));
  return terminal;
}

}  // namespace fw
