#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "features/alerts/alerting.h"
#include "store/store.h"

namespace fw {

// `alerts`, over every job and node of a store.
struct StoreWatch {
  AlertingSettings alerting;
  const Rules& rules;
  const StoreSettings& stores;
  std::string store_name;
  std::function<Result<std::unique_ptr<Store>>(Millis now)> open_store;
  bool sees_all_jobs = true;  // Otherwise, what others' jobs did would pass for their nodes' doing.

  Result<std::vector<Alert>> firing(Millis now, std::vector<std::string>& problems) const;

  struct Mode {
    bool is_once = false;
    bool is_dry_run = false;  // It tells only the terminal, and neither drains nor writes.
  };
  // Judges and delivers, until a signal stops it.
  Result<void> run(Mode mode, const AgentOptions& agent, const MessageCallback& terminal) const;
};

}  // namespace fw
