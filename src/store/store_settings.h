#pragma once

#include <optional>
#include <string>

#include "os/net/url.h"
#include "store/prometheus/options.h"

namespace fw {

inline constexpr const char* kUsualSiteStore = "/var/lib/flopwatch/store";

// The settings under [service], for a site whose users ask a server.
struct ServiceSettings {
  std::optional<Url> url;  // What site_store names.
  std::string user;        // Who runs the server, and owns the store.
  std::string store;       // A folder or an engine.
  std::string ca_file, munge_socket;
};

// Where recordings and the ledger are.
struct StoreSettings {
  std::string store;
  std::optional<Url> server;  // What reading commands ask in its place.
  EngineOptions engine;       // With a url, that is the store.
  // The agent's, which is read beside one's own. Empty when a store was named for this command.
  std::string site_store = kUsualSiteStore;
  std::string ledger;
  std::string host_root;
  ServiceSettings service;
  bool asks_site_server = false;  // In place of reading the site's store.
  std::string store_owner;        // The service's user, where this command works on the service's store.

  // The site's store for whoever may write it, else one's own.
  std::string operators_store() const;
  // The same, but that root's agent makes the site's.
  std::string agents_store() const;
  std::string ledger_address() const;
};

}  // namespace fw
