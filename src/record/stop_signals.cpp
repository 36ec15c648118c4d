#include "record/stop_signals.h"

#include <sys/signalfd.h>

#include <csignal>

namespace fw {

// One that is ignored, as under nohup, stays ignored.
Fd open_stop_signals() {
  sigset_t wanted;
  sigemptyset(&wanted);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) sigaddset(&wanted, signal);
  if (struct sigaction action{}; ::sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
    sigaddset(&wanted, SIGHUP);
  ::sigprocmask(SIG_BLOCK, &wanted, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // A closed terminal must not cost the recording its end.
  return Fd(::signalfd(-1, &wanted, SFD_CLOEXEC));
}

}  // namespace fw
