#pragma once

#include <set>
#include <string>
#include <utility>

#include "store/ledger/job_amendments.h"
#include "store/prometheus/prometheus_store.h"

namespace fw {

// An engine's jobs, with what the ledger knows of them. It works without a ledger, and with one that is down.
class EngineWithLedger : public PrometheusStore {
 public:
  EngineWithLedger(EngineOptions options, Millis now, const std::string& ledger)
      : PrometheusStore(std::move(options), now), ledger_(Ledger::open(ledger, Access::kRead)) {}

  std::set<std::string> charged_accounts(const Job& job) override {
    return ledger_ ? accounts_charged_for(job, *ledger_) : std::set<std::string>();
  }

 private:
  void amend(Job& job) override {
    if (ledger_) amend_from_ledger(job, *ledger_);
  }

  Result<Ledger> ledger_;
};

}  // namespace fw
