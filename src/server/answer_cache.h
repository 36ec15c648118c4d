#pragma once

#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "server/replies.h"

namespace fw {

// Answers by keys that change whenever they would. Of those who ask at once, one works it out, and another
// if that one leaves. Any thread may use it.
class AnswerCache {
 public:
  bool is_ready(const std::string& key);
  Result<Content> get(const std::string& key, const std::function<Result<Content>()>& work_out);

 private:
  struct Entry {
    std::shared_future<std::optional<Result<Content>>> answer;  // Empty if it was given up.
    std::uint64_t last_use = 0;
    std::size_t size = 0;  // 0 until it is ready.
  };

  void settle(const std::string& key, const std::optional<Result<Content>>& answer);

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::uint64_t uses_ = 0;
  std::size_t size_ = 0;
};

}  // namespace fw
