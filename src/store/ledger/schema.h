#pragma once

#include "store/ledger/database.h"

namespace fw {

// Brings the tables of docs/ledger.md up to date. For reading it changes nothing, and the error is_absent if
// there are none. A ledger of a later release is refused.
Result<void> prepare_schema(Database& database, Access access);

}  // namespace fw
