#pragma once

#include <optional>
#include <utility>

#include "store/folder/bundle.h"
#include "store/remote/server_client.h"

namespace fw {

// The jobs that a `flopwatch serve` shows us, for answers that it cannot work out itself. It fetches a job's
// recordings whole.
class RemoteStore : public RecordingStore {
 public:
  RemoteStore(ServerClient server, Millis now) : server_(std::move(server)), now_(now) {}

  Result<JobPage> jobs(const JobFilter& filter, const Page& page) override;
  bool makes_summaries() const override { return true; }
  Result<const JobFolder*> load(const Job& job) override;

 private:
  ServerClient server_;
  Millis now_;
  std::optional<BundleStore> fetched_;
};

}  // namespace fw
