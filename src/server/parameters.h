#pragma once

#include "features/usage/usage.h"
#include "query/code/thread_choice.h"
#include "query/jobs/job_search.h"
#include "query/series/range.h"
#include "query/series/series_view.h"

namespace fw {

// A request's query, as the questions that commands ask too. All errors are the client's.

Result<RangeRequest> range_in(const Fields& query);
Result<SeriesRequest> series_request_in(const Fields& query);
Result<ThreadChoice> thread_choice_in(const Fields& query);
Result<JobSearch> search_in(const Fields& query);

Result<UsageRequest> usage_request_in(const Fields& query);

}  // namespace fw
