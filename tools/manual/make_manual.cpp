// Writes the man pages and the shells' completions from the table of commands. usage: make_manual FOLDER
#include <cstdio>

#include "cli/arguments.h"
#include "cli/program.h"
#include "core/base/text.h"
#include "core/metrics/labels.h"
#include "os/files/files.h"

namespace fw {
namespace {

std::string roff(std::string_view text) {
  std::string out;
  for (const std::string_view line : split(text, '\n'))
    out += (out.empty() ? "\\&" : "\n\\&") +
           replace_all(replace_all(replace_all(line, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
  return out;
}

std::string option_entries(const std::vector<Option>& options) {
  std::string out;
  for (const Option& option : options)
    out += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(replace_all(option.names, ",", ", ")),
                       roff(option.value), roff(option.help));
  return out;
}

std::string page_head(const std::string& name, const std::string& summary, const std::string& synopsis) {
  return fmt::format(".TH {} 1 \"\" \"flopwatch " FLOPWATCH_VERSION
                     "\"\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n",
                     upper(name), name, roff(summary), roff(synopsis));
}

std::string command_page(const Command& command) {
  const Operands& operands = command.operands;
  const std::string taken = operands.name + (operands.most > 1 ? "..." : "");
  return page_head("flopwatch-" + command.name, command.summary,
                   fmt::format("flopwatch {} [OPTIONS] {}", command.name,
                               operands.is_a_command                  ? "-- " + taken
                               : operands.fewest > 0 || taken.empty() ? taken
                                                                      : "[" + taken + "]")) +
         ".SH OPTIONS\n" +
         (operands.name.empty() ? ""
                                : fmt::format(".TP\n\\fI{}\\fR\n{}\n", operands.name, roff(operands.help))) +
         option_entries(command.options + global_options()) +
         fmt::format(".SH EXAMPLES\n.nf\n{}\n.fi\n.SH SEE ALSO\n.BR flopwatch (1)\n", roff(command.examples));
}

std::string main_page(const std::vector<Command>& commands) {
  std::string out =
      page_head("flopwatch", kProgramSummary, "flopwatch [OPTIONS] COMMAND ...") + ".SH COMMANDS\n";
  std::string group;
  for (const Command& command : commands) {
    if (command.group != group) out += fmt::format(".SS {}\n", command.group);
    group = command.group;
    out += fmt::format(".TP\n.BR flopwatch\\-{} (1)\n{}\n", command.name, roff(command.summary));
  }
  return out + ".SH OPTIONS\n" + option_entries(global_options()) +
         ".SH EXIT STATUS\n0 when done, 1 on failure, 2 for a mistake in the command line or the settings, 3 "
         "when a check finds a fault. \\fBrun\\fR ends as its command did.\n"
         ".SH FILES\n/etc/flopwatch/config.toml, ~/.config/flopwatch/config.toml, "
         "~/.local/share/flopwatch\n.SH SEE ALSO\nThe manual, in share/doc/flopwatch.\n";
}

std::string single_quoted(std::string_view text) { return "'" + replace_all(text, "'", "'\\''") + "'"; }

std::string spellings(const std::vector<Option>& options) {
  std::string out = "--help";
  for (const Option& option : options) out += " " + replace_all(option.names, ",", " ");
  return out;
}

// Each shell is told the same: the first word that names a command chooses the options.
std::string bash(const std::vector<Command>& commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    names += command.name + " ";
    cases +=
        fmt::format("      {}) offers='{}'; chosen=1; break ;;\n", command.name, spellings(command.options));
  }
  return fmt::format(R"(_flopwatch() {{
  local word chosen= offers= typed=${{COMP_WORDS[COMP_CWORD]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  if [[ $typed == -* ]]; then offers+=' {}'; elif [[ $chosen ]]; then return; else offers='{}'; fi
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$typed" | sort -u)
}}
complete -o default -F _flopwatch flopwatch
)",
                     cases, spellings(global_options()), names);
}

std::string zsh(const std::vector<Command>& commands) {
  const auto described = [](const std::vector<Option>& options) {
    std::string out;
    for (const Option& option : options) {
      for (const std::string_view name : split(option.names, ','))
        out += " " + single_quoted(fmt::format("{}:{}", name, option.help));
    }
    return out;
  };
  std::string names, cases;
  for (const Command& command : commands) {
    names += "\n  " + single_quoted(command.name + ":" + command.summary);
    cases +=
        fmt::format("    {}) flags+=({} ); chosen=1; break ;;\n", command.name, described(command.options));
  }
  return fmt::format(R"(#compdef flopwatch
local word chosen
local -a flags=({} ) actions=({} )
for word in ${{words[2,CURRENT-1]}}; do
  case $word in
{}  esac
done
if [[ $PREFIX == -* ]]; then _describe option flags; elif [[ -n $chosen ]]; then _files; else _describe command actions; fi
)",
                     described(global_options()), names, cases);
}

std::string fish(const std::vector<Command>& commands) {
  std::string out, names;
  const auto add = [&](const std::vector<Option>& options, const std::string& condition) {
    for (const Option& option : options) {
      out += "complete -c flopwatch" + condition;
      for (const std::string_view name : split(option.names, ','))
        out += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2))
                                      : fmt::format(" -s {}", name.substr(1));
      out += fmt::format("{} -d {}\n", option.value.empty() ? "" : " -r", single_quoted(option.help));
    }
  };
  add(global_options(), "");
  for (const Command& command : commands) names += " " + command.name;
  out += fmt::format("function __flopwatch_lacks_command\n  not __fish_seen_subcommand_from{}\nend\n", names);
  for (const Command& command : commands) {
    out += fmt::format("complete -c flopwatch -n __flopwatch_lacks_command -f -a {} -d {}\n", command.name,
                       single_quoted(command.summary));
    add(command.options, fmt::format(" -n '__fish_seen_subcommand_from {}'", command.name));
  }
  return out;
}

Result<void> write_all_to(const std::string& folder) {
  const std::vector<Command> commands = all_commands();
  Labels files = {{"man/man1/flopwatch.1", main_page(commands)},
                  {"bash-completion/completions/flopwatch", bash(commands)},
                  {"zsh/site-functions/_flopwatch", zsh(commands)},
                  {"fish/vendor_completions.d/flopwatch.fish", fish(commands)}};
  for (const Command& command : commands)
    files[fmt::format("man/man1/flopwatch-{}.1", command.name)] = command_page(command);
  for (const auto& [name, text] : files) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (auto made = make_directories(path.substr(0, path.rfind('/'))); !made) return made;
    if (const auto written = replace_file(path, text, Durability::kCacheOnly); !written)
      return written.error();
  }
  return {};
}

}  // namespace
}  // namespace fw

int main(int count, char** words) {
  const auto outcome = count == 2 ? fw::write_all_to(words[1]) : fw::fail("usage: make_manual FOLDER");
  if (!outcome) std::fprintf(stderr, "%s\n", outcome.error().message.c_str());
  return outcome ? 0 : 1;
}
