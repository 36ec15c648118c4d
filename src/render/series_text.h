#pragma once

#include <string>

#include "query/series_view.h"
#include "render/terminal.h"

namespace fw {

// With `name_missing`, also says which of the metrics have no data.
std::string series_text(const SeriesView& view, const Terminal& terminal, bool name_missing);

}  // namespace fw
