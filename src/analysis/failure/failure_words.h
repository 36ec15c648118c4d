#pragma once

#include <optional>
#include <string>

#include "analysis/failure/end_evidence.h"

// Pieces of sentences that all kinds of failure share.
namespace fw {

// "rank 3 on gpu07", "a loader worker of rank 3", "the program".
std::string subject_of(const JobAssessment& job, const ProgramError& error);
// " at train.py:88 in main", or nothing.
std::string at_site(const CodeSite& site);
// "SIGSEGV (segmentation fault)".
std::string name_signal(int signal);
std::string capitalised(std::string text);

// Where that rank's main thread was last sampled, or all ranks' if they agree. It says so in the evidence.
void add_last_seen(const JobAssessment& job, JobFailure& failure);
// That the ranks stood still until the end, if they did. Returns whether. The verdict says where.
bool add_final_stall(const JobAssessment& job, JobFailure& failure);
// Where the message went, if that was out of sight.
void add_way_to_message(const EndEvidence& end, JobFailure& failure);

}  // namespace fw
