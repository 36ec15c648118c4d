#pragma once

#include "store/ledger/database.h"

namespace fw {

// Brings the tables of docs/ledger.md up to date. For reading it changes nothing, and the error is_absent if
// there are none. A ledger of a later release is refused.
Result<void> prepare_schema(Database& database, Access access);

// Whether job_usage is still as schema 14 had it, which only a reader meets.
Result<bool> has_packed_usage(Database& database);

// Until the end of the transaction, others that call it wait.
Result<void> keep_other_writers_out(Database& database);

}  // namespace fw
