#include <set>

#include "cli/options/job_options.h"
#include "cli/settings/settings.h"
#include "core/base/text.h"
#include "features/accounting/catch_up.h"
#include "features/digest/digest_post.h"
#include "os/files/files.h"

namespace fw {
namespace {

Result<void> save_previews(const std::vector<DigestMail>& digests, const std::string& folder) {
  auto saved = make_directories(folder);
  std::set<std::string> taken;
  for (const DigestMail& digest : digests) {
    std::string stem = fmt::format("{}/{}-{}", folder, digest.dimension, as_file_name(digest.name));
    while (!taken.insert(stem).second) stem += '_';
    if (saved) saved = save_file(stem + ".html", digest.content.html);
    if (saved) saved = save_file(stem + ".txt", digest.content.text);
  }
  return saved;
}

Result<void> digest(Context& context, const DigestSettings& own, const MailSettings& mail) {
  const Arguments& arguments = context.arguments;
  const CommonSettings& settings = context.settings;
  if (settings.server) return context.store_folder().error();
  const auto range = parse_range(context);
  if (!range) return range.error();
  const TimeRange week = digest_week(range->start, context.now);
  const bool sends = arguments.has("--send");
  if (sends && (mail.server.empty() || mail.from.empty()))
    return misuse("--send needs mail.server and mail.from in the settings");
  if (sends && week.end > context.now) return misuse("that week is not over, so it can only be previewed");

  std::vector<std::string> warnings;
  auto ledger = open_current_ledger(site_stores(context.settings), settings.rules, context.now, warnings);
  warn_of(warnings);
  const auto maker = ledger ? DigestMaker::read(ledger->database(), week, settings.rules) : ledger.error();
  if (!maker) return maker.error();
  Fields only;
  for (const std::string dimension : {"group", "user"}) {
    if (arguments.has("--" + dimension)) only[dimension] = arguments.text("--" + dimension);
  }
  auto digests = prepare_digests(*maker, own, mail, only);
  if (auto saved = arguments.has("--out") ? save_previews(digests, arguments.text("--out")) : Result<void>();
      !saved)
    return saved;
  const auto problems =
      sends ? send_digests(digests, week, mail, ledger->database(), context.now) : std::vector<std::string>();
  if (sends) update_ledger_copy(context.settings, *ledger, complain);
  auto printed = context.print_answer(
      digests_answer(digests, week, !sends && !arguments.has("--out"), context.terminal()));
  if (!sends && !digests.empty()) complain("this was a preview. --send mails them");
  return problems.empty() ? printed
                          : fail("{}. A rerun sends only what is missing", join(problems, "\nflopwatch: "));
}

}  // namespace

Command digest_command() {
  return {"digest",
          "Preview or send the weekly mail to group leaders and users",
          {},
          {{"--send", "", "Mail them, each once. Without this, nothing is sent"},
           {"--out", "DIR", "Save each as HTML and text"},
           {"--start", "TIME", "Any time in the week (default: the last full week)"},
           {"--group", "NAME", "Only this account's or namespace's"},
           {"--user", "NAME", "Only this user's own"}},
          "  flopwatch digest --group physics --out preview\n  flopwatch digest --send",
          [](Context& context, const Settings& all) { return digest(context, all.digest, all.mail); }};
}

}  // namespace fw
