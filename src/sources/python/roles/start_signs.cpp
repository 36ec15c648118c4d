#include "sources/python/roles/start_signs.h"

#include <initializer_list>
#include <vector>

#include "core/base/text.h"

namespace fw {
namespace {

Origin origin_of_code(std::string_view code) {
  if (contains(code, ".forkserver import main")) return Origin::kForkServer;
  if (contains(code, ".spawn import spawn_main")) return Origin::kChild;
  return contains(code, ".resource_tracker import main") ? Origin::kHelper : Origin::kProgram;
}

Origin origin_of_module(std::string_view module) {
  if (is_one_of(module, {"torch.distributed.run", "torch.distributed.launch", "accelerate.commands.launch",
                         "deepspeed.launcher.launch", "deepspeed.launcher.runner", "horovod.runner.launch",
                         "paddle.distributed.launch"}))
    return Origin::kLauncher;
  if (module.ends_with(".popen_loky_posix")) return Origin::kChild;
  const bool is_helper = is_one_of(module.substr(0, module.find('.')), {"wandb", "tensorboard"}) ||
                         module.starts_with("torch._inductor.compile_worker");
  return is_helper ? Origin::kHelper : Origin::kProgram;
}

Origin origin_of_script(std::string_view path, std::string_view next_word) {
  const std::string_view name = base_name(path);
  // `wandb agent` runs a sweep's trainings.
  if (is_one_of(name, {"torchrun", "accelerate-launch", "deepspeed", "ds", "horovodrun"}) ||
      (name == "accelerate" && next_word == "launch") || (name == "wandb" && next_word == "agent") ||
      path.ends_with("/torch/distributed/run.py") || path.ends_with("/torch/distributed/launch.py"))
    return Origin::kLauncher;
  const bool is_helper = is_one_of(name, {"wandb", "tensorboard"}) || name.starts_with("wandb-service") ||
                         contains(path, "/_inductor/compile_worker/");
  return is_helper ? Origin::kHelper : Origin::kProgram;
}

class Variables {
 public:
  explicit Variables(std::string_view environment) : entries_(split(environment, '\0')) {}

  // The first of them that is set.
  std::optional<int> number(std::initializer_list<std::string_view> names) const {
    // So that a node's number times its ranks cannot overflow.
    constexpr int kImplausible = 1 << 24;
    for (const std::string_view name : names) {
      for (const std::string_view entry : entries_) {
        if (entry.size() <= name.size() || entry[name.size()] != '=' || !entry.starts_with(name)) continue;
        const auto value = parse_integer(entry.substr(name.size() + 1));
        if (value >= 0 && value < kImplausible) return static_cast<int>(*value);
      }
    }
    return std::nullopt;
  }

 private:
  std::vector<std::string_view> entries_;
};

std::optional<int> task_number(const Variables& variables) {
  if (variables.number({"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE"}) == 1) return std::nullopt;
  if (const auto of_mpi = variables.number(
          {"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID"}))
    return of_mpi;
  // A batch script is task 0 too, whatever it runs side by side.
  const auto task = variables.number({"SLURM_PROCID", "FLUX_TASK_RANK"});
  const bool is_in_step = variables.number({"SLURM_STEP_ID", "FLUX_TASK_RANK"}).has_value();
  const bool has_others =
      task > 0 ||
      (is_in_step && variables.number({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "FLUX_JOB_SIZE"}) > 1);
  return has_others ? task : std::nullopt;
}

}  // namespace

Origin origin_of(std::string_view command_line) {
  const auto words = split(command_line, '\0');
  const auto word = [&](std::size_t i) { return i < words.size() ? words[i] : std::string_view(); };
  // Some give themselves a title.
  if (const Origin by_title = origin_of_script(word(0), word(1)); by_title != Origin::kProgram)
    return by_title;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!words[i].starts_with('-')) return origin_of_script(words[i], word(i + 1));
    if (words[i].starts_with("--")) continue;
    // Of Python's short options, which can be joined, these four take the rest of the word or the next one.
    const std::size_t at = words[i].find_first_of("cmWX");
    if (at == std::string_view::npos) continue;
    const char option = words[i][at];
    const std::string_view value = at + 1 < words[i].size() ? words[i].substr(at + 1) : word(++i);
    if (option == 'c') return origin_of_code(value);
    if (option == 'm')
      return value == "wandb" ? origin_of_script(value, word(i + 1)) : origin_of_module(value);
  }
  return Origin::kProgram;
}

RankVariables rank_variables(std::string_view environment) {
  const Variables variables(environment);
  return {.rank = variables.number(
              {"RANK", "HOROVOD_RANK", "JAX_PROCESS_ID", "JAX_PROCESS_INDEX", "PADDLE_TRAINER_ID"}),
          .task = task_number(variables),
          .local = variables.number({"LOCAL_RANK"}),
          .local_size = variables.number({"LOCAL_WORLD_SIZE", "LOCAL_SIZE"}),
          .node = variables.number({"NODE_RANK", "GROUP_RANK"})};
}

}  // namespace fw
