#pragma once

#include "core/base/time.h"
#include "store/ledger/database.h"

// Up to schema 14, job_usage had its figures packed into one text. Each of these can be done twice.
namespace fw {

// Corrects the rows of measured_jobs in which release 0.1.0 counted a MIG slice as a whole GPU.
Result<void> apportion_measured_slices(Database& ledger);

// Fills the columns of the rows that lack them. It leaves the packed text as it is.
Result<void> unpack_usage(Database& ledger);

// For a reader that may not bring `ledger` up to date. `to` has today's tables.
Result<void> copy_packed_usage(Database& ledger, TimeRange period, Database& to);

}  // namespace fw
