#include "record/command_line.h"

#include <gtest/gtest.h>

#include "core/text.h"

namespace fw {
namespace {

using Words = std::vector<std::string>;

TEST(CommandLine, SecretsAreMasked) {
  for (const Words& command : std::vector<Words>{{"x", "--hf-token", "SECRET"},
                                                 {"x", "--api_key=SECRET"},
                                                 {"x", "--password=two SECRET words"},
                                                 {"x", "--password", "two SECRET words"},
                                                 {"env", "AWS_ACCESS_KEY=SECRET", "x"},
                                                 {"x", "wandb.key=SECRET"},
                                                 {"x", "postgres://me:SECRET@db/x"},
                                                 {"x", "https://h/p?a=1&access_token=SECRET"},
                                                 {"x", "hf_SECRETabcdefghijklmnopqrs"},
                                                 {"sh", "-c", "HF_TOKEN=SECRET python x.py --token SECRET"},
                                                 {"curl", "-H", "Authorization: Bearer SECRET"},
                                                 {"x", "--config", R"({"api_key": "SECRET"})"}}) {
    EXPECT_FALSE(contains(masked_command(command) + default_job_name(command), "SECRET"))
        << masked_command(command);
  }
}

TEST(CommandLine, TheRestIsKeptAsAShellWouldTakeIt) {
  EXPECT_EQ(masked_command({"x", "--max-tokens", "100", "--tokenizer=gpt2", "--use-auth", "--lr", "it's 3"}),
            "x --max-tokens 100 --tokenizer=gpt2 --use-auth --lr 'it'\\''s 3'");
}

TEST(CommandLine, AModelsTokensAreNoSecrets) {
  EXPECT_EQ(masked_command({"x", "--pad_token", "PAD", "--sort-key=loss"}),
            "x --pad_token PAD --sort-key=loss");
}

TEST(CommandLine, AJobIsNamedAfterItsScript) {
  EXPECT_EQ(default_job_name({"torchrun", "--nproc-per-node", "4", "src/train.py", "--out", "a.py"}),
            "train.py");
  EXPECT_EQ(default_job_name({"/usr/bin/python3", "-m", "pkg.main"}), "pkg.main");
  EXPECT_EQ(default_job_name({"./sim", "input.py"}), "sim");
  EXPECT_EQ(default_job_name({"sh", "-c", "python a.py"}), "sh");
}

TEST(CommandLine, TellsTheKindOfJob) {
  EXPECT_EQ(guess_job_kind({"vllm", "serve", "model"}), "serving");
  EXPECT_EQ(guess_job_kind({"python", "-m", "sglang.launch_server"}), "serving");
  EXPECT_EQ(guess_job_kind({"jupyter", "lab"}), "interactive");
  EXPECT_EQ(guess_job_kind({"python", "train.py"}), "training");
  EXPECT_EQ(guess_job_kind({"bash", "job.sh"}), "other");
}

}  // namespace
}  // namespace fw
