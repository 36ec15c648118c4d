#pragma once

#include <vector>

#include "query/series/series_view.h"

namespace fw {

// The series of several jobs as those of one without dates, so that all begin at 0. A job gives one line for
// each metric: its total, where it has several that can be combined. The views need their totals.
SeriesView overlay_jobs(std::vector<SeriesView> views, const std::vector<const Metric*>& metrics);

}  // namespace fw
