#include "record/run/signal_witness.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>

#include "os/process/clock.h"

namespace fw {
namespace {

// Slurm and systemd signal a job's processes one after another.
constexpr Millis kDeliverySpread = 25;
constexpr Millis kRemembered = 5 * kSecond;
constexpr Millis kAnswerLimit = 500;
constexpr std::size_t kSignalsRemembered = 1024;

std::atomic<int> last_request = 0;
std::atomic<Millis> last_request_time = 0;

struct Question {
  std::uint32_t serial = 0, signal = 0, sender = 0;
  std::int32_t code = 0;
};

struct Answer {
  std::uint32_t serial = 0;
  bool saw = false;
};

class Memory {
 public:
  void take_from(const Fd& queue) {
    while (const auto signal = next_signal(queue)) seen_.emplace_back(time_since_boot(), *signal);
    while (!seen_.empty() &&
           (seen_.size() > kSignalsRemembered || time_since_boot() - seen_.front().first > kRemembered))
      seen_.pop_front();
  }

  // Ordinary signals that arrive together merge into one, so one question uses up all of them.
  bool use_up(const Question& question) {
    const auto matches = [&](const auto& entry) {
      return entry.second.ssi_signo == question.signal && entry.second.ssi_pid == question.sender &&
             entry.second.ssi_code == question.code;
    };
    if (static_cast<int>(question.signal) < SIGRTMIN) return std::erase_if(seen_, matches) > 0;
    const auto first = std::find_if(seen_.begin(), seen_.end(), matches);
    if (first == seen_.end()) return false;
    seen_.erase(first);
    return true;
  }

 private:
  std::deque<std::pair<Millis, signalfd_siginfo>> seen_;
};

}  // namespace

bool asks_to_end(std::uint32_t signal) {
  return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

std::optional<RequestToEnd> last_request_to_end() {
  return last_request == 0 ? std::nullopt : std::optional(RequestToEnd{last_request, last_request_time});
}

Fd open_signal_queue() {
  sigset_t all;
  sigfillset(&all);
  const Fd queue(::signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC));
  return Fd(::fcntl(queue.get(), F_DUPFD_CLOEXEC, 3));
}

std::optional<signalfd_siginfo> next_signal(const Fd& queue) {
  signalfd_siginfo signal{};
  return ::read(queue.get(), &signal, sizeof signal) == sizeof signal ? std::optional(signal) : std::nullopt;
}

void serve_as_witness(Channel& supervisor) {
  const Fd queue = open_signal_queue();
  Memory memory;
  while (supervisor.is_open()) {
    pollfd wanted[] = {{queue.get(), POLLIN, 0}, {supervisor.fd(), POLLIN, 0}};
    ::poll(wanted, 2, -1);
    const auto question = supervisor.receive_value<Question>(0);
    memory.take_from(queue);
    if (!question) continue;
    if (asks_to_end(question->signal)) {
      last_request_time = wall_time();
      last_request = static_cast<int>(question->signal);
    }
    bool saw = memory.use_up(*question);
    for (const Millis until = time_since_boot() + kDeliverySpread; !saw && time_since_boot() < until;) {
      ::poll(wanted, 1, static_cast<int>(std::max<Millis>(0, until - time_since_boot())));
      memory.take_from(queue);
      saw = memory.use_up(*question);
    }
    supervisor.send_value(Answer{question->serial, saw});
  }
}

std::optional<bool> witness_saw(Channel& witness, const signalfd_siginfo& signal) {
  static std::uint32_t serial = 0;
  if (!witness.send_value(Question{++serial, signal.ssi_signo, signal.ssi_pid, signal.ssi_code}))
    return std::nullopt;
  while (const auto answer = witness.receive_value<Answer>(kAnswerLimit)) {
    if (answer->serial == serial) return answer->saw;  // Others answer questions that we gave up on.
  }
  return std::nullopt;
}

}  // namespace fw
