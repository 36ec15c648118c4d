#include "core/job/command_line.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/job/job.h"
#include "core/job/secrets.h"

namespace fw {
namespace {

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || contains("-_./=:,@%+*", {&c, 1});
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string as_typed(std::vector<std::string> command) {
  for (std::string& word : command) word = shell_quoted(word);
  return join(command, " ");
}

bool runs_other_programs(std::string_view program) {
  return program.starts_with("python") ||
         is_one_of(program, {"torchrun", "accelerate", "deepspeed", "uv",         "conda",   "pixi",
                             "poetry",   "env",        "time",      "nice",       "numactl", "taskset",
                             "bash",     "sh",         "zsh",       "julia",      "Rscript", "srun",
                             "mpirun",   "mpiexec",    "apptainer", "singularity"});
}

// The program, and then the script or "-m" and the module.
std::vector<std::string> what_runs(const std::vector<std::string>& masked) {
  std::string program(base_name(masked[0]));
  if (!runs_other_programs(program)) return {program};
  for (std::size_t i = 1; i < masked.size(); ++i) {
    const std::string& word = masked[i];
    if (word.find_first_of(" =\n") != std::string::npos) continue;
    if (masked[i - 1] == "-m" && !word.starts_with("torch.distributed")) return {program, "-m", word};
    for (const std::string_view ending : {".py", ".sh", ".jl", ".R"}) {
      if (word.ends_with(ending)) return {program, std::string(base_name(word))};
    }
  }
  return {program};
}

}  // namespace

std::vector<std::string> unquoted_words(std::string_view command) {
  std::vector<std::string> found(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < command.size(); ++i) {
    if (command[i] == '\'') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && command[i] == ' ') {
      found.emplace_back();
    } else {
      found.back() += !is_quoted && command[i] == '\\' && i + 1 < command.size() ? command[++i] : command[i];
    }
  }
  return found;
}

std::string masked_command(const std::vector<std::string>& command) {
  return as_typed(mask_secrets(command));
}

std::string masked_again(std::string_view command) {
  const std::vector<std::string> stored = unquoted_words(command), masked = mask_secrets(stored);
  return masked == stored ? std::string(command) : as_typed(masked);
}

std::string program_and_script(std::string_view command) {
  return command.empty() ? "" : as_typed(what_runs(mask_secrets(unquoted_words(command))));
}

std::string default_job_name(const std::vector<std::string>& command) {
  return what_runs(mask_secrets(command)).back();
}

std::string guess_job_kind(const std::vector<std::string>& command) {
  const std::string program(base_name(command[0]));
  const std::string name = default_job_name(command);
  const std::string verb = command.size() > 1 ? command[1] : "";
  if (name.starts_with("jupyter") ||
      (command.size() == 1 && is_one_of(program, {"bash", "zsh", "fish", "ipython", "python", "python3"}))) {
    return contains(verb, "convert") || verb == "execute" ? job_kind::kOther : job_kind::kInteractive;
  }
  if ((is_one_of(program, {"vllm", "ollama", "sglang"}) && verb == "serve") || name.ends_with("api_server") ||
      name.ends_with("launch_server") ||
      is_one_of(program,
                {"tritonserver", "text-generation-launcher", "trtllm-serve", "llama-server", "torchserve"})) {
    return job_kind::kServing;
  }
  return contains(lower(name), "train") || is_one_of(program, {"torchrun", "deepspeed", "accelerate"})
             ? job_kind::kTraining
             : job_kind::kOther;
}

}  // namespace fw
