#pragma once

#include <set>
#include <string>

#include "store/ledger/ledger.h"

// What Slurm's accounting adds to a recorded job.
namespace fw {

// For what the agent could not ask the controller, and for how a job that was only wrapped, attached to or
// scraped ended.
void amend_from_ledger(Job& job, Ledger& ledger);

// Of any of its attempts.
std::set<std::string> accounts_charged_for(const Job& job, Ledger& ledger);

}  // namespace fw
