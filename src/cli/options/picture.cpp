#include "cli/options/picture.h"

#include "cli/options/job_options.h"
#include "core/base/text.h"

namespace fw {

Result<void> check_picture_file(const Arguments& arguments) {
  const std::string path = lower(arguments.text("--out"));
  if (arguments.has("--out") && !path.ends_with(".png") && !path.ends_with(".svg"))
    return misuse("--out: {} does not end in .png or .svg{}", quoted_excerpt(arguments.text("--out")),
                  arguments.command->name == "plot" ? ". For HTML, use --export" : "");
  if (path.ends_with(".png") && !can_draw_png())
    return misuse("--out: this build cannot draw PNG. Name an .svg file");
  return check_output_file(arguments, "--out");
}

Result<void> save_picture(const Context& context, const std::string& path, const Drawing& drawing) {
  return context.save("--out", path, lower(path).ends_with(".png") ? to_png(drawing) : to_svg(drawing));
}

}  // namespace fw
