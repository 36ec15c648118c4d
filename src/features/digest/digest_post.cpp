#include "features/digest/digest_post.h"

#include <algorithm>

#include "core/base/text.h"
#include "render/sheet/text_table.h"
#include "store/ledger/mail_sent.h"

namespace fw {
namespace {

// Claimed before it is sent: a crash may lose a digest, but cannot repeat one.
Result<bool> send_once(const DigestMail& digest, const std::string& address, TimeRange week,
                       const MailSettings& mail, Database& ledger, Millis now) {
  const std::string what = fmt::format("digest {} {} {} {}", format_local_time(week.start).substr(0, 10),
                                       address, digest.dimension, digest.name);
  auto is_ours = claim_mail(ledger, what, now);
  if (!is_ours || !*is_ours) return is_ours;
  const auto sent =
      send_mail(mail, {{address}, digest.content.subject, digest.content.text, digest.content.html, what});
  if (sent) return true;
  const auto released = release_mail(ledger, what);
  return released ? sent.error() : released.error();
}

}  // namespace

std::vector<std::string> addresses_of(const std::string& name, const Leaders* leaders,
                                      const MailSettings& mail) {
  std::vector<std::string> readers = {name};
  if (leaders) readers = leaders->contains(name) ? leaders->at(name) : std::vector<std::string>();
  for (std::string& reader : readers) reader = mail.address_of(reader);
  std::erase(readers, "");
  return readers;
}

std::vector<DigestMail> prepare_digests(const DigestMaker& maker, const DigestSettings& settings,
                                        const MailSettings& mail, const Fields& only) {
  std::vector<DigestMail> digests;
  for (const std::string dimension : {"group", "user"}) {
    const bool is_group = dimension == "group";
    if (only.empty() ? !is_group && !settings.mails_users : !only.contains(dimension)) continue;
    for (const std::string& name : maker.names(dimension)) {
      if (!only.empty() && only.at(dimension) != name) continue;
      if (!is_group && std::ranges::count(settings.skipped_users, name) > 0) continue;
      digests.push_back({dimension, name, addresses_of(name, is_group ? &settings.leaders : nullptr, mail),
                         write_digest(maker.make(dimension, name), settings.page)});
    }
  }
  return digests;
}

std::vector<std::string> send_digests(std::vector<DigestMail>& digests, TimeRange week,
                                      const MailSettings& mail, Database& ledger, Millis now) {
  std::vector<std::string> problems;
  bool is_down = false;
  for (DigestMail& digest : digests) {
    digest.outcome = digest.to.empty() ? "no address" : is_down ? "failed" : "sent before";
    for (const std::string& address : digest.to) {
      if (is_down) break;
      const auto sent = send_once(digest, address, week, mail, ledger, now);
      if (sent && *sent && digest.outcome != "failed") digest.outcome = "sent";
      if (sent) continue;
      digest.outcome = "failed";
      problems.push_back(fmt::format("to {}: {}", address, sent.error().message));
      is_down = !sent.error().is_usage();
    }
  }
  return problems;
}

Answer digests_answer(const std::vector<DigestMail>& digests, TimeRange week, bool shows_text,
                      const Terminal& terminal) {
  using D = const DigestMail&;
  const Sheet sheet = sheet_of<DigestMail>("digests", digests,
                                           {{{"kind", "FOR"}, &DigestMail::dimension},
                                            {{"name", "NAME"}, &DigestMail::name},
                                            {{"to", "TO"}, &DigestMail::to},
                                            {{"outcome", "OUTCOME"}, &DigestMail::outcome},
                                            {{"subject"}, [](D digest) { return digest.content.subject; }},
                                            {{"text"}, [](D digest) { return digest.content.text; }},
                                            {{"html"}, [](D digest) { return digest.content.html; }}});
  std::vector<std::string> sections;
  for (D digest : digests) {
    if (shows_text)
      sections.push_back(
          terminal.paint(Colour::kDim,
                         "To: " + (digest.to.empty() ? "(nobody: set digest.groups or mail.domain)"
                                                     : join(digest.to, ", "))) +
          "\n" + digest.content.text);
  }
  sections.push_back(
      digests.empty()
          ? fmt::format("There is no mail for the week of {}: nobody that it would cover held a GPU.\n",
                        format_local_time(week.start).substr(0, 10))
          : sheet_text(sheet, terminal));
  return {{record_of("", {{"start", Instant{week.start}}, {"end", Instant{week.end}}}), sheet},
          stack(sections)};
}

}  // namespace fw
