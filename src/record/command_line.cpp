#include "record/command_line.h"

#include <algorithm>

#include "core/job.h"
#include "core/text.h"

namespace fw {
namespace {

constexpr std::string_view kMask = "***";
constexpr std::size_t kLongestCommand = 8192;

// By its last word, so that --hf-token is one and --max-tokens and --token-budget are not.
bool names_a_secret(std::string_view name) {
  while (!name.empty() && !is_letter(name.back())) name.remove_suffix(1);
  const std::string text = lower(name);
  for (const std::string_view harmless :
       {"eos", "bos", "pad", "unk", "sep", "cls", "mask", "stop", "sort", "label", "text"}) {
    const std::string_view bare =
        std::string_view(text).substr(std::min(text.find_first_not_of('-'), text.size()));
    if (bare.starts_with(harmless) &&
        is_one_of(bare.substr(harmless.size()), {"-token", "_token", "-key", "_key"}))
      return false;
  }
  const std::string_view last = std::string_view(text).substr(text.find_last_of("-_.\"'{") + 1);
  if (is_one_of(last, {"pass", "pw", "pwd", "auth", "key", "pat"})) return true;
  for (const std::string_view ending :
       {"token", "password", "passwd", "passphrase", "secret", "apikey", "accesskey", "secretkey",
        "credential", "credentials", "authorization"}) {
    if (last.ends_with(ending)) return true;
  }
  return false;
}

bool looks_like_a_token(std::string_view word) {
  constexpr std::size_t kShortest = 20;
  for (const std::string_view prefix :
       {"hf_", "sk-", "ghp_", "gho_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "nvapi-", "eyJ"}) {
    if (word.starts_with(prefix) && word.size() >= kShortest && !contains(word, "/") &&
        !word.ends_with(".py"))
      return true;
  }
  return false;
}

std::string mask_word(std::string_view word) {
  if (looks_like_a_token(word)) return std::string(kMask);
  std::string masked(word);
  if (const std::size_t scheme = masked.find("://"); scheme != std::string::npos) {
    const std::size_t at = masked.rfind('@');
    if (at != std::string::npos && at > scheme && masked.find('?', scheme) > at)
      masked.replace(scheme + 3, at - scheme - 3, kMask);
  }
  for (std::size_t mark = masked.find_first_of("=:"); mark != std::string::npos && mark + 1 < masked.size();
       mark = masked.find_first_of("=:", mark + 1)) {
    const std::string_view whole = masked;
    if (names_a_secret(whole.substr(0, mark)) || looks_like_a_token(whole.substr(mark + 1)))
      return masked.substr(0, mark + 1).append(kMask);
  }
  return masked;
}

bool announces_a_secret(std::string_view word) {
  if (lower(word) == "bearer" || lower(word) == "basic") return true;
  return (word.starts_with('-') || word.ends_with(':')) && !contains(word, "=") && names_a_secret(word);
}

// One argument can be a whole script, as after `sh -c`.
std::string mask_argument(std::string_view argument) {
  const auto pieces = words(argument);
  if (!pieces.empty() && pieces[0].starts_with('-') && mask_word(pieces[0]).ends_with(kMask))
    return mask_word(pieces[0]);
  std::string masked;
  const char* copied_to = argument.data();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    masked.append(copied_to, pieces[i].data());
    masked += i > 0 && announces_a_secret(pieces[i - 1]) ? std::string(kMask) : mask_word(pieces[i]);
    copied_to = pieces[i].data() + pieces[i].size();
  }
  return masked;
}

std::string shell_quoted(const std::string& word) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || contains("-_./=:,@%+*", {&c, 1});
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::vector<std::string> masked_words(const std::vector<std::string>& command) {
  std::vector<std::string> masked;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const bool announced = i > 0 && announces_a_secret(command[i - 1]) && !command[i].starts_with("--");
    masked.push_back(announced ? std::string(kMask)
                               : mask_argument(std::string_view(command[i]).substr(0, kLongestCommand)));
  }
  return masked;
}

bool runs_other_programs(std::string_view program) {
  return program.starts_with("python") ||
         is_one_of(program, {"torchrun", "accelerate", "deepspeed", "uv",         "conda",   "pixi",
                             "poetry",   "env",        "time",      "nice",       "numactl", "taskset",
                             "bash",     "sh",         "zsh",       "julia",      "Rscript", "srun",
                             "mpirun",   "mpiexec",    "apptainer", "singularity"});
}

}  // namespace

std::string masked_command(const std::vector<std::string>& command) {
  std::vector<std::string> masked = masked_words(command);
  for (std::string& word : masked) word = shell_quoted(word);
  return join(masked, " ").substr(0, kLongestCommand);
}

std::string default_job_name(const std::vector<std::string>& command) {
  const std::vector<std::string> masked = masked_words(command);
  std::string program(base_name(masked[0]));
  if (!runs_other_programs(program)) return program;
  for (std::size_t i = 1; i < masked.size(); ++i) {
    const std::string& word = masked[i];
    if (word.find_first_of(" =\n") != std::string::npos) continue;
    if (masked[i - 1] == "-m" && !word.starts_with("torch.distributed")) return word;
    for (const std::string_view ending : {".py", ".sh", ".jl", ".R"}) {
      if (word.ends_with(ending)) return std::string(base_name(word));
    }
  }
  return program;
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
