#pragma once

#include "cli/command.h"
#include "cli/context.h"
#include "core/base/result.h"
#include "render/plot/drawing.h"

namespace fw {

// That --out, if it was given, names a PNG or an SVG.
Result<void> check_picture_file(const Arguments& arguments);
Result<void> save_picture(const Context& context, const std::string& path, const Drawing& drawing);

}  // namespace fw
