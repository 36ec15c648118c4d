#include "server/answer_cache.h"

#include <algorithm>
#include <exception>

namespace fw {

void AnswerCache::settle(const std::string& key, const std::optional<Result<Content>>& answer) {
  constexpr std::size_t kKeptBytes = std::size_t{48} << 20, kKeptEntries = 1000;
  const std::lock_guard lock(mutex_);
  if (!answer || !*answer || (*answer)->size() > kKeptBytes / 4) {
    entries_.erase(key);
    return;
  }
  entries_[key].size = (*answer)->size() + key.size();
  size_ += entries_[key].size;
  while (size_ > kKeptBytes || entries_.size() > kKeptEntries) {
    const auto age = [](const auto& entry) {
      return std::pair(entry.second.size == 0, entry.second.last_use);
    };
    const auto oldest = std::min_element(entries_.begin(), entries_.end(),
                                         [&](const auto& a, const auto& b) { return age(a) < age(b); });
    size_ -= oldest->second.size;
    entries_.erase(oldest);
  }
}

bool AnswerCache::is_ready(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(key);
  return entry != entries_.end() && entry->second.size > 0;
}

Result<Content> AnswerCache::get(const std::string& key, const std::function<Result<Content>()>& work_out) {
  std::unique_lock lock(mutex_);
  for (; entries_.contains(key); lock.lock()) {
    entries_[key].last_use = ++uses_;
    const auto pending = entries_[key].answer;
    lock.unlock();
    if (pending.get()) return *pending.get();
  }
  std::promise<std::optional<Result<Content>>> promise;
  entries_[key] = {promise.get_future(), ++uses_};
  lock.unlock();
  std::optional<Result<Content>> answer;
  std::exception_ptr given_up;
  try {
    answer = work_out();
  } catch (const std::bad_alloc&) {
    answer = fail("the server has too little memory for this. Ask for less");
  } catch (...) {
    given_up = std::current_exception();
  }
  settle(key, answer);
  promise.set_value(answer);
  if (given_up) std::rethrow_exception(given_up);
  return *answer;
}

}  // namespace fw
