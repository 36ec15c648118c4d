#include "core/code/users_code.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/base/text.h"

namespace fw {
namespace {

// Frameworks that people run from a checkout, by a folder that a project of their own would not have.
constexpr std::string_view kCheckouts[] = {"/megatron/core/",
                                           "/megatron/training/",
                                           "/megatron/legacy/",
                                           "/src/transformers/",
                                           "/src/accelerate/",
                                           "/src/lightning/pytorch/",
                                           "/src/lightning/fabric/",
                                           "/src/diffusers/",
                                           "/src/peft/",
                                           "/deepspeed/runtime/",
                                           "/deepspeed/comm/",
                                           "/vllm/v1/",
                                           "/vllm/engine/",
                                           "/vllm/worker/",
                                           "/vllm/model_executor/",
                                           "/vllm/distributed/",
                                           "/vllm/compilation/",
                                           "/torch/nn/",
                                           "/torch/autograd/",
                                           "/torch/optim/",
                                           "/torch/utils/",
                                           "/torch/distributed/",
                                           "/torch/_",
                                           "/jax/_src/"};

std::optional<std::string_view> within_library(std::string_view file) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const auto at = file.rfind(folder); at != std::string_view::npos)
      return file.substr(at + folder.size());
  }
  for (const std::string_view folder : {"/lib/python3", "/lib64/python3"}) {
    if (const auto at = file.rfind(folder); at != std::string_view::npos)
      return file.substr(file.find('/', at + folder.size()) + 1);
  }
  for (const std::string_view folder : kCheckouts) {
    if (const auto at = file.rfind(folder); at != std::string_view::npos)
      return file.substr(at + (folder.starts_with("/src/") ? 5 : 1));
  }
  return std::nullopt;
}

// What our own package runs within a job's loop. It may come from a checkout too.
bool is_our_helper(std::string_view file) {
  return std::ranges::any_of(
      std::array{"/flopwatch/steps.py", "/flopwatch/loader.py", "/flopwatch/callbacks.py"},
      [&](const char* module) { return file.ends_with(module); });
}

// "saveCheckpoint" and "save_checkpoint" both give "save" and "checkpoint".
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> parts(1);
  char before = 0;
  for (const char c : name) {
    const bool begins_word = !is_letter(c) || (c <= 'Z' && before >= 'a');
    if (begins_word && !parts.back().empty()) parts.emplace_back();
    if (is_letter(c)) parts.back() += c;
    before = c;
  }
  std::erase(parts, "");
  for (std::string& part : parts) part = lower(part);
  return parts;
}

bool has_word(std::string_view name, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(words_of_name(name),
                             [&](const std::string& part) { return is_one_of(part, choices); });
}

}  // namespace

bool is_users_file(std::string_view file) {
  if (file.starts_with('<')) return file == "<stdin>" || file.starts_with("<ipython-input");
  const bool is_generated = contains_any(file, {"/torchinductor_", "/.triton/", "/torch_compile_cache/"});
  const bool is_command = contains(file, "/bin/") && !file.ends_with(".py");
  return !file.empty() && !is_generated && !is_command && !is_our_helper(file) && !within_library(file);
}

std::string module_path(std::string_view file) {
  const std::string_view path = within_library(file).value_or(file);
  for (const auto& [old_name, name] :
       {std::pair<std::string_view, std::string_view>("pytorch_lightning/", "lightning/pytorch/"),
        {"lightning_fabric/", "lightning/fabric/"}}) {
    if (path.starts_with(old_name)) return std::string(name).append(path.substr(old_name.size()));
  }
  return std::string(path);
}

NameHint hint_of_function(std::string_view name) {
  if (is_one_of(name, {"__getitem__", "__getitems__", "__iter__", "__next__"})) return NameHint::kData;
  const std::vector<std::string> parts = words_of_name(name);
  const auto has = [&](std::initializer_list<std::string_view> choices) {
    return std::ranges::any_of(parts, [&](const std::string& part) { return is_one_of(part, choices); });
  };
  const bool reads = has({"load", "read", "fetch", "restore", "resume"});
  if (has({"checkpoint", "checkpoints", "ckpt", "snapshot"}))
    return reads ? NameHint::kNone : NameHint::kCheckpoint;
  if (has({"save"}) && (parts.size() == 1 || has({"model", "state", "weights", "params"})))
    return NameHint::kCheckpoint;
  if (reads || has({"collate", "loader", "dataloader", "dataset", "batches", "minibatches", "prefetch"}) ||
      (has({"get", "next", "make", "sample", "build"}) && has({"batch", "minibatch", "data", "example"})))
    return NameHint::kData;
  if (has({"train", "training", "fit"})) return NameHint::kStep;
  if (names_held_out_data(name)) return NameHint::kEvaluation;
  if (has({"teacher", "target", "ema", "rollout", "rollouts", "collect", "act", "action", "play", "encode",
           "embed", "generate", "reference", "warmup", "features"}))
    return NameHint::kPartOfStep;
  return has({"step", "update", "forward", "backward", "grad", "jitted"}) ? NameHint::kStep : NameHint::kNone;
}

bool names_held_out_data(std::string_view name) {
  return has_word(name, {"eval", "evaluate", "evaluation", "val", "valid", "validate", "validation", "test",
                         "holdout", "heldout"});
}

bool names_training(std::string_view name) {
  return has_word(name,
                  {"backward", "teacher", "pseudo", "unlabeled", "unlabelled", "ref", "reference", "rollout",
                   "rollouts", "action", "actions", "obs", "env", "envs", "reward", "rewards", "advantages"});
}

bool is_data_file(std::string_view file) {
  return has_word(base_name(file),
                  {"data", "dataset", "datasets", "dataloader", "datamodule", "loader", "loaders"}) &&
         !contains_any(base_name(file), {"train", "parallel"});
}

}  // namespace fw
