#include "sources/python/interpreter/python_process.h"

#include <fmt/core.h>

#include <utility>

#include "sources/python/exits/uncaught.h"
#include "sources/python/interpreter/memory.h"
#include "sources/python/interpreter/runtime.h"
#include "sources/python/interpreter/stack_reader.h"

namespace fw {

struct PythonProcess::State {
  PythonProgram program;
  cpython::FileMemory memory;
  std::shared_ptr<CodeCache> cache;
  std::optional<cpython::StackReader> reader;
  std::string problem;

  // Of several Pythons in a process, the one that has started.
  PythonStatus find_reader() {
    std::string refusal;
    bool is_known = false;
    for (const cpython::Address image : program.images) {
      const auto runtime = cpython::find_runtime(memory, image);
      if (!runtime && !runtime.error().is_absent()) refusal = runtime.error().message;
      if (!runtime) continue;
      is_known = true;
      if (read_state(memory, *runtime).value_or(cpython::RuntimeState()).interpreter == 0) continue;
      reader.emplace(*runtime, cache);
      return PythonStatus::kRead;
    }
    if (is_known || refusal.empty() || memory.has_ended()) return PythonStatus::kNotStarted;
    problem = refusal;
    return PythonStatus::kUnknownVersion;
  }
};

PythonProcess::PythonProcess(PythonProgram program, Fd memory, std::shared_ptr<CodeCache> cache)
    : state_(std::make_unique<State>(
          State{std::move(program), cpython::FileMemory(std::move(memory)), std::move(cache), {}, {}})) {}
PythonProcess::PythonProcess(PythonProcess&&) noexcept = default;
PythonProcess& PythonProcess::operator=(PythonProcess&&) noexcept = default;
PythonProcess::~PythonProcess() = default;

std::optional<PythonProcess> PythonProcess::forked(Fd& memory) const {
  PythonProcess child(state_->program, std::move(memory), state_->cache);
  if (!state_->reader || !state_->reader->recognises(child.state_->memory)) {
    memory = child.state_->memory.release();
    return std::nullopt;
  }
  child.state_->reader = state_->reader;
  return child;
}

PythonStatus PythonProcess::read(PythonThreads which, std::vector<PythonThread>& threads) {
  PythonStatus status = state_->reader ? PythonStatus::kRead : state_->find_reader();
  if (status == PythonStatus::kRead) status = state_->reader->read(state_->memory, which, threads);
  if (state_->memory.has_ended()) status = PythonStatus::kGone;
  if (status != PythonStatus::kRead) threads.clear();
  return status;
}

std::vector<RaisedException> PythonProcess::read_uncaught() {
  return state_->reader ? cpython::read_uncaught(state_->memory, state_->reader->runtime())
                        : std::vector<RaisedException>();
}

std::string PythonProcess::version() const {
  if (!state_->reader) return "";
  const cpython::Layout& layout = state_->reader->runtime().layout;
  return fmt::format("3.{}{}", layout.minor, layout.is_free_threaded ? "t" : "");
}

std::string PythonProcess::problem() const { return state_->problem; }

}  // namespace fw
