#pragma once

#include <string>

#include "analysis/code/code_assessment.h"
#include "analysis/rules/site.h"
#include "query/code/stack_totals.h"
#include "query/series/range.h"

namespace fw {

// The phases and hot lines of the chosen threads. Without samples of them, `unavailable` says why.
Result<CodeAssessment> assess_threads(Store& store, const Job& job, const ResolvedRange& range,
                                      const ThreadChoice& threads, const Rules& rules);

// All that the page's Code view shows.
struct CodeView {
  TimeRange range;
  CodeAssessment code;
  StackTotals totals;
};

// A server is asked again for each zoom and rank. A saved page must carry what it needs for them.
enum class PageKind { kServed, kSaved };

Result<CodeView> build_code_view(Store& store, const Job& job, const ResolvedRange& range,
                                 const ThreadChoice& threads, const Rules& rules, PageKind page);

}  // namespace fw
