#include "core/code/stack_meaning.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "support/programs.h"

namespace fw {
namespace {

using namespace test;
using enum ThreadState;

std::string in_brief(const StackMeaning& meaning) {
  return fmt::format(
      "{} {}", phase_info(meaning.phase).key,
      meaning.site ? fmt::format("{}:{}", base_name(meaning.site->file), meaning.site->line) : "-");
}

// Of the first of the threads in the program's first interval.
StackMeaning first_meaning(const std::vector<ProgramPart>& parts) {
  std::optional<StackMeaning> first;
  interpret_stacks(profile_of_program(parts), true,
                   [&](const StackInterval&, const StackCount&, const StackMeaning& meaning) {
                     if (!first) first = meaning;
                   });
  return *first;
}

// Beside a loop whose forward pass is on line 20 of main, and its backward pass on line 22.
std::string in_loop(const std::string& frames, ThreadState state = kNative) {
  return in_brief(first_meaning({{30, loop_with(0.5, {{frames, 0.5, state}})}}));
}

const std::string kCall = "@torch/nn/modules/module.py:_call_impl";

TEST(StackMeaning, LibrariesGiveThePhaseAndTheUserTheLine) {
  const std::pair<std::string, const char*> cases[] = {
      {kSavesCheckpoint, "checkpoint train.py:30"},
      {kWaitsForBatch, "data train.py:19"},
      {"train.py:9:main;@transformers/trainer.py:train;@transformers/trainer.py:_save_checkpoint",
       "checkpoint train.py:9"},
      {"train.py:9:main;@transformers/trainer.py:evaluate;" + kCall, "evaluation train.py:9"},
      {"train.py:9:main;@pytorch_lightning/loops/evaluation_loop.py:run;lit.py:4:validation_step;" + kCall +
           ";model.py:8:forward",
       "evaluation lit.py:4"},
      {"train.py:9:main;@lightning/pytorch/loops/evaluation_loop.py:run;@lightning/pytorch/trainer/"
       "trainer.py:save_checkpoint",
       "checkpoint train.py:9"},
      {"train.py:9:main;@accelerate/accelerator.py:save_state", "checkpoint train.py:9"},
      {"train.py:9:main;@deepspeed/comm/comm.py:log_wrapper", "communication train.py:9"},
      {"train.py:9:main;Megatron-LM/megatron/training/training.py:save_checkpoint_and_time",
       "checkpoint train.py:9"},
      {"train.py:9:main;@jax/_src/pjit.py:cache_miss;@jax/_src/compiler.py:backend_compile",
       "compilation train.py:9"},
      {"train.py:9:main;@vllm/v1/worker/gpu_model_runner.py:execute_model", "step train.py:9"},
      {"train.py:9:main;@torch/distributed/distributed_c10d.py:all_reduce->work.wait",
       "communication train.py:9"},
      {"train.py:9:main;@pandas/io/parsers/readers.py:read_csv", "data train.py:9"},
      {"train.py:9:main;@matplotlib/figure.py:savefig;@PIL/Image.py:open", "other train.py:9"},
      {"train.py:9:main;@torch/utils/checkpoint.py:checkpoint;" + kCall, "step train.py:9"},
      {"train.py:1:<module>;<frozen "
       "importlib._bootstrap>:_find_and_load;@torch/_dynamo/convert_frame.py:_compile",
       "start_up train.py:1"},
  };
  for (const auto& [frames, expected] : cases) EXPECT_EQ(in_loop(frames), expected) << frames;
}

TEST(StackMeaning, AForwardPassThatNoBackwardFollowsIsEvaluation) {
  EXPECT_EQ(in_loop("train.py:40:main;" + kCall + ";model.py:8:forward"), "evaluation train.py:40");
  EXPECT_EQ(in_loop("train.py:40:main;train.py:5:score;" + kCall), "evaluation train.py:5");
  EXPECT_EQ(
      in_loop("train.py:15:main;@torch/utils/_contextlib.py:decorate_context;train.py:5:estimate_loss;" +
              kCall),
      "evaluation train.py:5");
  EXPECT_EQ(in_loop("train.py:15:main;train.py:5:validate;" + kCall), "evaluation train.py:5");
  // A teacher's pass is part of the step.
  EXPECT_EQ(in_loop("train.py:15:main;" + kCall), "step train.py:15");
  EXPECT_EQ(
      in_loop("train.py:15:main;@torch/utils/_contextlib.py:decorate_context;train.py:5:teacher_logits;" +
              kCall),
      "step train.py:5");
}

TEST(StackMeaning, ANameCountsOnlyWhereTheStacksBearItOut) {
  EXPECT_EQ(in_loop("train.py:15:main;train.py:5:validate_rows", kInterpreting), "other train.py:5");
  EXPECT_EQ(in_loop("train.py:15:main;train.py:5:checkpoint_block;" + kCall), "step train.py:5");
  EXPECT_EQ(in_loop("train.py:15:main;train.py:5:write_checkpoint->time.sleep", kSleeping),
            "checkpoint train.py:5");
  EXPECT_EQ(in_loop("train.py:15:main;train.py:5:nextBatch->time.sleep", kSleeping), "data train.py:5");
}

TEST(StackMeaning, NotEveryModuleOrStateIsTheModelsOrACheckpoints) {
  EXPECT_EQ(in_loop("train.py:40:main;" + kCall + ";@torchvision/transforms/transforms.py:forward"),
            "data train.py:40");
  EXPECT_EQ(in_loop("train.py:40:main;ema.py:5:blend;@torch/nn/modules/module.py:state_dict"),
            "other ema.py:5");
  const std::vector<ThreadsAt> recomputing = {{"train.py:20:main;train.py:5:compute_loss;" + kCall, 0.4},
                                              {std::string(kInBackward) + ";" + kCall, 0.6}};
  EXPECT_EQ(first_meaning({{30, recomputing}}).phase, Phase::kStep);
}

TEST(StackMeaning, AWaitForAThreadIsForWhatThatDoes) {
  const auto phase_beside = [](const char* thread) {
    return first_meaning(
               {{30, loop_with(0.5, {{"train.py:40:main;@concurrent/futures/_base.py:result", 0.5, kSleeping},
                                     {thread, 1, kNative, ThreadRole::kOther}})}})
        .phase;
  };
  EXPECT_EQ(phase_beside("@torch/distributed/checkpoint/state_dict_saver.py:save"), Phase::kCheckpoint);
  EXPECT_EQ(phase_beside("train.py:5:produce"), Phase::kData);
}

TEST(StackMeaning, TheGilTellsAPythonLoopFromArithmetic) {
  EXPECT_EQ(in_loop(kLoopsInPython, kInterpreting), "other train.py:7");
  EXPECT_EQ(in_loop(kLoopsInPython, kNative), "step train.py:7");
  EXPECT_EQ(in_loop("train.py:20:main;" + kCall + ";model.py:9:forward", kInterpreting), "other model.py:9");
  EXPECT_EQ(in_loop("train.py:25:main->zlib.compress", kNative), "other train.py:25");
}

TEST(StackMeaning, SleepingInBackwardIsCommunicationOnlyAmongRanks) {
  EXPECT_EQ(in_loop(kInBackward, kSleeping), "step train.py:22");
  EXPECT_EQ(first_meaning({{30, loop_with(0.5, {{kInBackward, 0.5, kSleeping}}, 1)}}).phase,
            Phase::kCommunication);
}

TEST(StackMeaning, StartUpIsWhatPrecedesTheFirstStepAndNeverRecurs) {
  const ThreadsAt tally{kLoopsInPython, 0.5, kInterpreting};
  EXPECT_EQ(first_meaning({{10, {tally}}, {30, loop_with(1)}}).phase, Phase::kStartUp);
  EXPECT_EQ(first_meaning({{10, {tally}}, {30, loop_with(0.5, {tally})}}).phase, Phase::kOther);
  EXPECT_EQ(first_meaning({{40, {tally}}}).phase, Phase::kOther);
}

TEST(StackMeaning, OneLateSampleOfAStepMakesNoStartUpOfAllBefore) {
  const ThreadsAt loads{"train.py:19:main;train.py:4:load_batch->time.sleep", 1, kSleeping};
  EXPECT_EQ(first_meaning({{30, {loads}}, {1, {loads, {kInForward, 0.02}}}}).phase, Phase::kData);
  EXPECT_EQ(first_meaning({{30, {loads}}, {1, loop_with(1)}}).phase, Phase::kStartUp);
}

TEST(StackMeaning, OurOwnPackageIsNotTheUsersCode) {
  EXPECT_EQ(in_loop("train.py:25:main;checkout/python/flopwatch/steps.py:40:step", kInterpreting),
            "other train.py:25");
}

TEST(StackMeaning, AJobThatOnlyEvaluatesDoesItsWork) {
  EXPECT_EQ(first_meaning({{30, {{"score.py:9:evaluate;" + kCall}}}}).phase, Phase::kStep);
}

TEST(StackMeaning, AnInstalledProgramIsItsUsersOwn) {
  const auto site_of = [](const std::string& frames) { return in_brief(first_meaning({{10, {{frames}}}})); };
  EXPECT_EQ(site_of("<frozen runpy>:_run_code;@mine/fit.py:7:main;@torch/serialization.py:save"),
            "checkpoint fit.py:7");
  EXPECT_EQ(site_of("<frozen runpy>:_run_code;@vllm/main.py:7:main;@torch/serialization.py:save"),
            "checkpoint -");
  EXPECT_EQ(site_of("<string>:3:<module>;@torch/serialization.py:save"), "checkpoint <string>:3");
  EXPECT_TRUE(is_users_file("/home/u/datasets/torch_models/train.py"));
  EXPECT_FALSE(is_users_file("/usr/lib/python3/dist-packages/numpy/core.py"));
  EXPECT_FALSE(is_users_file("/opt/conda/lib/python3.13t/queue.py"));
}

}  // namespace
}  // namespace fw
