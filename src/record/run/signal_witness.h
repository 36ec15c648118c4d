#pragma once

#include <sys/signalfd.h>

#include <optional>

#include "core/job/program_error.h"
#include "record/run/channel.h"

// The kernel does not say whether a signal was sent to one process or to its whole group. The
// supervisor must know: the command already has a group's signal, and must not get it twice. So a
// second process in the group, the witness, is asked whether it got the signal too.
namespace fw {

// A descriptor that yields every signal. They must all be blocked.
Fd open_signal_queue();
std::optional<signalfd_siginfo> next_signal(const Fd& queue);

// Answers questions until the supervisor is gone.
void serve_as_witness(Channel& supervisor);

// Empty when the witness does not answer.
std::optional<bool> witness_saw(Channel& witness, const signalfd_siginfo& signal);

bool asks_to_end(std::uint32_t signal);
// In the witness's process: of the signals that it was asked about.
std::optional<RequestToEnd> last_request_to_end();

}  // namespace fw
