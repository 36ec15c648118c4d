// Shows what the reader of Python stacks sees, as lines of JSON, to tests/e2e/test_python_reader.py.
//   python_probe layout PID
//   python_probe snapshot PID   Prints a case for tests/fuzz/cases/python_memory instead.
//   python_probe main|all READINGS MICROSECONDS_APART PID [CHILD]   The child is read as a fork of PID.
//   python_probe bytecode   Takes lines that tests/e2e/python/callees.py writes.
#include <fcntl.h>
#include <fmt/core.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "fuzz/python_memory.h"
#include "sources/python/interpreter/bytecode.h"
#include "sources/python/interpreter/line_table.h"
#include "sources/python/interpreter/python_process.h"
#include "sources/python/interpreter/runtime.h"

namespace fw::test {
namespace {

using Json = nlohmann::json;

Fd memory_of(const std::string& pid) {
  return Fd(::open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY));
}

void print_layout(const PythonProgram& program, const std::string& pid) {
  cpython::FileMemory memory(memory_of(pid));
  const auto runtime = cpython::find_runtime(memory, program.images[0]);
  if (!runtime) return;
  Json offsets;
#define SHOW(field) offsets[#field] = runtime->layout.field
  SHOW(runtime.main_interpreter), SHOW(runtime.main_thread), SHOW(runtime.gil_holder),
      SHOW(runtime.gil_locked);
  SHOW(threads_head), SHOW(thread.next), SHOW(thread.interpreter), SHOW(thread.frame),
      SHOW(thread.cframe_frame);
  SHOW(thread.id), SHOW(thread.native_id), SHOW(thread.active_bit);
  SHOW(frame.previous), SHOW(frame.code), SHOW(frame.instruction), SHOW(frame.function), SHOW(frame.globals);
  SHOW(frame.state), SHOW(frame.copy_index);
  SHOW(code.file), SHOW(code.name), SHOW(code.first_line), SHOW(code.line_table), SHOW(code.bytecode);
  SHOW(code.names), SHOW(code.local_names), SHOW(code.cell_names), SHOW(code.free_names), SHOW(code.copies);
  SHOW(object.type), SHOW(object.size), SHOW(object.tuple_items), SHOW(object.bytes_data);
  SHOW(string.length), SHOW(string.kind_bit), SHOW(string.ascii_data), SHOW(string.compact_data);
  std::cout << offsets << '\n';
}

Json reading_of(PythonProcess& process, PythonThreads which) {
  constexpr const char* kStatuses[] = {"read", "not started", "unknown version", "gone", "torn"};
  std::vector<PythonThread> threads;
  const auto start = std::chrono::steady_clock::now();
  const PythonStatus status = process.read(which, threads);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  Json reading{{"status", kStatuses[static_cast<int>(status)]},
               {"version", process.version()},
               {"problem", process.problem()},
               {"seconds", took.count()},
               {"threads", Json::array()}};
  for (const PythonThread& thread : threads) {
    Json frames = Json::array();
    for (const CodeFrame* frame : thread.frames)
      frames.push_back({frame->file, frame->function, frame->line, frame->callee, frame->is_evaluating});
    reading["threads"].push_back({{"main", thread.is_main},
                                  {"id", thread.native_id.value_or(0)},
                                  {"gil", thread.holds_gil.value_or(false)},
                                  {"frames", frames},
                                  {"left_out", thread.frames_left_out}});
  }
  return reading;
}

void print_readings(const PythonProgram& program, const std::vector<std::string>& arguments) {
  const PythonThreads which = arguments[0] == "all" ? PythonThreads::kAll : PythonThreads::kMain;
  std::optional<PythonProcess> process(std::in_place, program, memory_of(arguments[3]), make_code_cache());
  if (arguments.size() > 4) {
    reading_of(*process, which);
    Fd memory = memory_of(arguments[4]);
    process = process->forked(memory);
    if (!process) std::cout << Json{{"status", memory ? "no fork" : "descriptor lost"}} << '\n';
  }
  std::mt19937 random(1);
  std::uniform_int_distribution<int> pause(0, 2 * std::stoi(arguments[2]));
  for (int left = std::stoi(arguments[1]); process && left > 0; --left) {
    std::cout << reading_of(*process, which) << '\n' << std::flush;
    std::this_thread::sleep_for(std::chrono::microseconds(pause(random)));
  }
}

void explain_bytecode() {
  for (std::string line; std::getline(std::cin, line);) {
    const Json code = Json::parse(line);
    const auto bytes = code["bytecode"].get<std::vector<std::uint8_t>>();
    const auto table = code["line_table"].get<std::vector<std::uint8_t>>();
    const auto name = [&](cpython::NameTable names, std::uint32_t index) {
      return std::optional(code["names"].at(static_cast<std::size_t>(names)).at(index).get<std::string>());
    };
    Json answers = Json::array();
    for (const std::uint32_t instruction : code["instructions"])
      answers.push_back({cpython::line_of({code["minor"], code["first_line"], table}, instruction),
                         cpython::meaning_of({code["minor"], bytes, name}, instruction).callee});
    std::cout << answers << '\n';
  }
}

void probe(const std::vector<std::string>& arguments) {
  if (arguments.at(0) == "bytecode") return explain_bytecode();
  const std::string& pid = arguments.at(arguments.size() == 2 ? 1 : 3);
  const auto program = find_python(std::stoi(pid));
  if (!program)
    std::cout << Json{{"status", "not Python"}} << '\n';
  else if (arguments[0] == "layout")
    print_layout(*program, pid);
  else if (cpython::FileMemory memory(memory_of(pid)); arguments[0] == "snapshot")
    std::cout << Snapshot(memory, program->images[0]).bytes();
  else
    print_readings(*program, arguments);
}

}  // namespace
}  // namespace fw::test

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  fw::test::probe({arguments + 1, arguments + count});
}
