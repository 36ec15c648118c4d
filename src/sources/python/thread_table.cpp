#include "sources/python/thread_table.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/base/text.h"
#include "formats/kernel/proc.h"
#include "os/files/files.h"
#include "sources/python/roles/stack_signs.h"
#include "sources/python/task_stat.h"

namespace fw {

void ThreadTable::refresh(int count, Millis now) {
  constexpr Millis kSlowest = 30 * kSecond;
  if ((count == count_ && is_settled_) || now < next_listing_) return;
  // A thread names itself a moment after its start, so the list is read once more.
  is_settled_ = std::exchange(count_, count) == count;
  patience_ = std::min(2 * patience_, kSlowest);
  next_listing_ = now + patience_;
  autograd_.clear();
  our_ids_.clear();
  stats_.clear();
  const std::string folder = fmt::format("/proc/{}/task", pid_);
  const bool is_in_container =
      words(text_field(read_or_empty(fmt::format("/proc/{}/status", pid_)), "NSpid").value_or("")).size() > 1;
  for (const std::string& thread : list_directory(folder).value_or({})) {
    const auto id = static_cast<pid_t>(parse_integer(thread).value_or(0));
    const std::string name = read_word_file(fmt::format("{}/{}/comm", folder, thread));
    is_in_group_ |= is_thread_of_group(name);
    if (name.starts_with("pt_autograd_")) autograd_.push_back(id);
    const std::string status =
        is_in_container ? read_or_empty(fmt::format("{}/{}/status", folder, thread)) : "";
    const auto ids = words(text_field(status, "NSpid").value_or(""));
    our_ids_[ids.empty() ? id : static_cast<pid_t>(parse_integer(ids.back()).value_or(0))] = id;
  }
}

std::optional<char> ThreadTable::state_by_our_id(pid_t id) {
  auto file = stats_.find(id);
  if (file == stats_.end()) file = stats_.emplace(id, fmt::format("/proc/{}/task/{}/stat", pid_, id)).first;
  const auto stat = parse_task_stat(file->second.read());
  return stat ? std::optional(stat->state) : std::nullopt;
}

bool ThreadTable::autograd_runs() {
  const auto running = std::ranges::find_if(autograd_, [&](pid_t id) { return state_by_our_id(id) == 'R'; });
  if (running == autograd_.end()) return false;
  std::iter_swap(autograd_.begin(), running);  // There is one for each GPU, and a rank keeps to one.
  return true;
}

std::optional<char> ThreadTable::state_of(pid_t own_id) {
  const auto id = our_ids_.find(own_id);
  is_settled_ &= id != our_ids_.end();
  return id == our_ids_.end() ? std::nullopt : state_by_our_id(id->second);
}

}  // namespace fw
