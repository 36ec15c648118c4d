#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/job/job.h"
#include "query/series/samples.h"
#include "query/series/wide_table.h"

namespace fw {

// What `export` writes: a row or a document for each sample.

inline constexpr std::string_view kSamplesCsvHeader =
    "time,metric,unit,node,worker,gpu,uuid,mount,port,job,simulated,value,rank,operation,size\n";
std::string samples_csv(const Job& job, const SampleRun& run);
std::string samples_json_lines(const Job& job, const SampleRun& run);

// With --wide. A simulated job has one more column, which says so.
std::string wide_csv_header(const Job& job, const std::vector<std::string>& columns);
std::string wide_csv_row(const Job& job, const WideRow& row);

}  // namespace fw
