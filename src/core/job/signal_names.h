#pragma once

#include <csignal>
#include <string_view>

namespace fw {

struct SignalName {
  int number;
  std::string_view name;
  std::string_view words;  // As the C library, and so a shell, spells it.
};

// Those that end programs.
inline constexpr SignalName kSignalNames[] = {{SIGSEGV, "SIGSEGV", "Segmentation fault"},
                                              {SIGBUS, "SIGBUS", "Bus error"},
                                              {SIGILL, "SIGILL", "Illegal instruction"},
                                              {SIGFPE, "SIGFPE", "Floating point exception"},
                                              {SIGABRT, "SIGABRT", "Aborted"},
                                              {SIGKILL, "SIGKILL", "Killed"},
                                              {SIGTERM, "SIGTERM", "Terminated"},
                                              {SIGINT, "SIGINT", "Interrupt"},
                                              {SIGHUP, "SIGHUP", "Hangup"},
                                              {SIGQUIT, "SIGQUIT", "Quit"},
                                              {SIGPIPE, "SIGPIPE", "Broken pipe"},
                                              {SIGUSR1, "SIGUSR1", "User defined signal 1"},
                                              {SIGUSR2, "SIGUSR2", "User defined signal 2"},
                                              {SIGALRM, "SIGALRM", "Alarm clock"},
                                              {SIGXCPU, "SIGXCPU", "CPU time limit exceeded"},
                                              {SIGXFSZ, "SIGXFSZ", "File size limit exceeded"}};

// Null for any other.
constexpr const SignalName* find_signal(int number) {
  for (const SignalName& signal : kSignalNames)
    if (signal.number == number) return &signal;
  return nullptr;
}

// The one whose name or words `text` starts with.
constexpr const SignalName* signal_starting(std::string_view text) {
  for (const SignalName& signal : kSignalNames)
    if (text.starts_with(signal.name) || text.starts_with(signal.words)) return &signal;
  return nullptr;
}

}  // namespace fw
