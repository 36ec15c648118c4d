#pragma once

#include "query/job_search.h"
#include "query/range.h"
#include "query/series_view.h"
#include "query/usage/usage.h"

namespace fw {

// A request's query, as the questions that commands ask too. All errors are the client's.

Result<RangeRequest> range_in(const Labels& query);
Result<SeriesRequest> series_request_in(const Labels& query);
Result<JobSearch> search_in(const Labels& query);

Result<UsageRequest> usage_request_in(const Labels& query);

}  // namespace fw
