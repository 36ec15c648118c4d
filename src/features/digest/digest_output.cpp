#include "features/digest/digest_output.h"

#include <algorithm>

#include "core/base/text.h"
#include "render/page/html.h"
#include "render/report/report_cost.h"
#include "render/sheet/text_table.h"

namespace fw {
namespace {

std::string date_of(Millis time) { return format_local_time(time).substr(0, 10); }

// The same content for both forms of the mail. All that it is given is escaped.
class MailBody {
 public:
  void heading(const std::string& words) {
    text += (text.ends_with("\n\n") ? "" : "\n") + kPlain.wrap("", upper(words));
    html += fmt::format(R"(<h2 style="font-size:16px;margin:24px 0 8px">{}</h2>)"
                        "\n",
                        safe(words));
  }

  void paragraph(const std::string& lead, const std::string& words) {
    if (lead.empty() && words.empty()) return;
    text += kPlain.wrap("", lead.empty() ? words : lead + " " + words) + "\n";
    html += fmt::format(R"(<p style="margin:8px 0"><b>{}</b> {}</p>)"
                        "\n",
                        safe(lead), safe(words));
  }

  // The first row is the heading. In HTML, each later one is followed by a bar of its `hours`.
  void table(const std::vector<std::vector<std::string>>& rows, const std::vector<Hours>& hours) {
    std::vector<TextTable::Heading> headings = {{rows[0][0]}};
    for (std::size_t i = 1; i < rows[0].size(); ++i) headings.push_back(figures(rows[0][i]));
    TextTable plain(headings);
    double most = 0;
    for (const Hours& one : hours) most = std::max(most, one.held);
    html += R"(<table cellpadding="4" cellspacing="0" style="width:100%;font-size:14px">)";
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i > 0) plain.add(rows[i]);
      html += i == 0 ? R"(<tr style="color:#5a6370">)" : "<tr>";
      for (const std::string& cell : rows[i])
        html += fmt::format(R"(<td align="{}" style="border-bottom:1px solid #e3e6ea">{}</td>)",
                            &cell == rows[i].data() ? "left" : "right", safe(cell.empty() ? "–" : cell));
      html += fmt::format(R"(<td width="35%" style="border-bottom:1px solid #e3e6ea">{}</td></tr>)"
                          "\n",
                          i == 0 || most == 0 ? "" : bar(hours[i - 1], most));
    }
    html += "</table>\n";
    text += plain.render(kPlain, "  ");
  }

  void legend() {
    html += R"(<p style="font-size:12px;color:#5a6370">)";
    for (const auto& [name, colour] : kParts)
      html += fmt::format(R"(<span style="color:{}">&#9632;</span> {} &nbsp; )", colour, name);
    html += "</p>\n";
  }

  std::string text, html;

 private:
  static constexpr Terminal kPlain{.width = 76};
  static constexpr std::pair<const char*, const char*> kParts[] = {
      {"useful", "#009e73"}, {"wasted", "#d55e00"}, {"interrupted or unmeasured", "#b9bfc7"}};

  static std::string safe(const std::string& words) { return markup_escaped(printable(words)); }

  // Mail readers draw tables, and little else.
  static std::string bar(const Hours& hours, double most) {
    const double parts[] = {hours.useful, hours.wasted(),
                            hours.interrupted + hours.hardware + hours.unmeasured};
    std::string out = R"(<table width="100%" cellpadding="0" cellspacing="0" role="presentation"><tr>)";
    for (std::size_t i = 0; i < std::size(parts); ++i) {
      if (parts[i] >= most / 200)
        out += fmt::format(R"(<td width="{:.1f}%" height="12" bgcolor="{}"></td>)", 100 * parts[i] / most,
                           kParts[i].second);
    }
    return out + "<td></td></tr></table>";
  }
};

std::vector<std::string> row_of(std::string name, const Hours& hours) {
  return {std::move(name), hours.if_sized(0) ? hours_text(hours.held) : "",
          shown(hours.activity(), Unit::kRatio), hours.known_waste() ? hours_text(hours.wasted()) : ""};
}

void add_figures(const Digest& digest, MailBody& letter) {
  const Usage& week = digest.week;
  const Tally& totals = week.totals;
  const double before = digest.weeks.size() > 1 ? digest.weeks.end()[-2].held : 0;
  letter.paragraph(
      fmt::format("{} in {}{}.", totals.if_sized(0) ? gpu_hours_text(totals.held) : "Shares of GPUs",
                  counted(totals.gpu_jobs, "job"),
                  totals.priced > 0 ? ", costing " + money_text(totals.cost, week.tariff) : ""),
      before > 0 ? fmt::format("The week before it was {}.", hours_text(before)) : "");
  if (totals.median_activity) {
    letter.paragraph(
        fmt::format("GPU activity was {} in the median job.", percent(*totals.median_activity)),
        fmt::format("The cluster's median is {}. {} of the hours have measurements.",
                    percent(*week.cluster_median_activity), percent(totals.measured / totals.held)));
  } else {
    letter.paragraph("", "None of the hours has measurements, so none is called idle.");
  }
  if (totals.interrupted > 0)
    letter.paragraph(
        "", fmt::format("Jobs that failed or reached their time limit account for {}. That is not counted as "
                        "waste, since checkpoints may have kept the work.",
                        gpu_hours_text(totals.interrupted)));
  if (totals.hardware > 0)
    letter.paragraph(
        "", fmt::format("Faults of the cluster's hardware took {}{}. That is no user's waste.",
                        gpu_hours_text(totals.hardware),
                        totals.hardware_cost > 0 ? fmt::format(", and {} of the cost",
                                                               money_text(totals.hardware_cost, week.tariff))
                                                 : ""));
  if (totals.unknown_share > 0) letter.paragraph("", "Not counted: " + unknown_share_text(totals));
  if (const std::string energy = energy_text(totals, week.tariff); !energy.empty())
    letter.paragraph("", "Energy: " + energy);
}

void add_changes(const Digest& digest, MailBody& letter) {
  if (digest.changes.empty()) return;
  letter.heading("What to change first");
  for (const Waste& waste : digest.changes) {
    letter.paragraph(fmt::format("{}. {}: {}{}.", &waste - digest.changes.data() + 1, waste.pattern->title,
                                 gpu_hours_text(waste.seconds),
                                 waste.pattern->is_habit() ? " affected"
                                 : waste.cost              ? ", " + money_text(waste.cost, digest.week.tariff)
                                                           : ""),
                     fmt::format("{} Seen in {}, most in {} ({}{}).", waste.pattern->fix,
                                 counted(waste.jobs, "job"), clipped(waste.worst_name, 40), waste.worst_job,
                                 digest.is_for_user ? "" : ", of " + clipped(waste.worst_user, 40)));
  }
}

}  // namespace

DigestText write_digest(const Digest& digest, const std::string& page) {
  const Usage& week = digest.week;
  const std::string subject =
      fmt::format("{}GPU use of {}, {} to {}", week.is_simulated ? "[simulated] " : "",
                  clipped(digest.name, 60), date_of(week.period.start), date_of(week.period.end - 1));
  MailBody letter;
  if (week.is_simulated) letter.paragraph("SIMULATED DATA", "is among these figures.");
  add_figures(digest, letter);
  add_changes(digest, letter);

  letter.heading("The trend");
  std::vector<std::vector<std::string>> rows = {{"Week of", "GPU-hours", "Activity", "Wasted"}};
  // At noon, since a change of the clocks moves an earlier week's start by an hour.
  for (const TrendPoint& point : digest.weeks)
    rows.push_back(row_of(date_of(point.time.start + kDay / 2), point));
  letter.table(rows, {digest.weeks.begin(), digest.weeks.end()});
  letter.legend();

  letter.heading(digest.is_for_user ? "Your largest jobs" : "Who used the most");
  rows.resize(1);
  rows[0][0] = digest.is_for_user ? "Job" : "User";
  for (const Tally& row : week.rows)
    rows.push_back(row_of(digest.is_for_user
                              ? fmt::format("{} ({})", clipped(row.job_name, 24), clipped(row.name, 24))
                              : clipped(row.name, 32),
                          row));
  letter.table(rows, {week.rows.begin(), week.rows.end()});

  letter.text += "\n";
  letter.paragraph(
      "",
      "Activity is the share of time in which a kernel ran. Wasted hours were idle, used a small part of the "
      "device, or went on steps whose work was not kept. flopwatch report JOB explains any job.");
  if (!page.empty()) {
    letter.text += printable(page) + "\n";
    letter.html += fmt::format(R"(<p><a href="{}#view=fleet">See it all on the page</a></p>)"
                               "\n",
                               markup_escaped(page));
  }
  return {
      subject, subject + "\n\n" + letter.text,
      fmt::format(
          R"(<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{0}</title></head>)"
          R"(<body style="font:15px/1.45 system-ui,Arial,sans-serif;color:#1b1f24;background:#fff"><div style="max-width:640px;margin:auto"><h1 style="font-size:20px">{0}</h1>)"
          "\n{1}</div></body></html>\n",
          markup_escaped(subject), letter.html)};
}

}  // namespace fw
