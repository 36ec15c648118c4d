#include "store/store_settings.h"

#include <unistd.h>

#include "store/ledger/ledger_home.h"

namespace fw {

std::string StoreSettings::operators_store() const {
  return !site_store.empty() && (!store_owner.empty() || ::access(site_store.c_str(), W_OK) == 0) ? site_store
                                                                                                  : store;
}

std::string StoreSettings::agents_store() const {
  return !site_store.empty() && ::geteuid() == 0 ? site_store : operators_store();
}

std::string StoreSettings::ledger_address() const {
  if (!ledger.empty()) return ledger;
  // Where the store is mounted read-only, root must not get a second ledger.
  const std::string sites = site_store + "/ledger.sqlite";
  const bool reads_sites = !site_store.empty() && ::geteuid() == 0 && home_of_ledger(sites);
  return reads_sites ? sites : operators_store() + "/ledger.sqlite";
}

}  // namespace fw
