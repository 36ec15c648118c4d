#include "sources/python/interpreter/runtime.h"

#include <string>
#include <string_view>

namespace fw::cpython {
namespace {

// `PY_VERSION_HEX`.
struct Version {
  unsigned major = 0;
  int minor = 0;
  bool is_settled = true;  // Structs can change until the release candidate.
};

std::optional<Version> version_of(const ElfImage& image, Memory& memory) {
  if (const auto address = image.address_of("Py_Version")) {
    const auto hex = memory.value<std::uint32_t>(*address);
    if (!hex) return std::nullopt;
    return Version{*hex >> 24, static_cast<int>(*hex >> 16 & 0xff), (*hex >> 4 & 0xf) >= 0xc};
  }
  // That came with 3.11. Earlier versions are told by a function that each was the first to have.
  if (image.address_of("Py_NewRef")) return Version{3, 10};
  if (image.address_of("PyFrame_GetBack")) return Version{3, 9};
  return Version{};
}

Error unknown_version(std::string_view name) {
  return fail("The job runs {}, and stacks are read from Python 3.{} to 3.{}.", name, kOldestMinor,
              kNewestMinor);
}

}  // namespace

bool is_python(const ElfImage& image) { return image.address_of("Py_GetVersion").has_value(); }

Result<Runtime> find_runtime(Memory& memory, Address start) {
  const auto image = ElfImage::of_mapping(memory, start);
  const auto version = image && is_python(*image) ? version_of(*image, memory) : std::nullopt;
  if (!version) return absent("no Python is loaded there");
  if (version->major == 0) return unknown_version("an older Python");
  const std::string name = fmt::format("Python {}.{}", version->major, version->minor);
  if (version->major != 3 || version->minor > kNewestMinor) return unknown_version(name);
  if (!version->is_settled) return unknown_version("an alpha or beta of " + name);
  const auto address = image->address_of("_PyRuntime");
  const auto code_type = image->address_of("PyCode_Type");
  const auto layout = address ? layout_of(version->minor, memory, *address) : std::nullopt;
  if (!layout || !code_type) return fail("The job runs a build of {} whose stacks cannot be found.", name);
  return Runtime{*address, *code_type, *layout};
}

std::optional<RuntimeState> read_state(Memory& memory, const Runtime& runtime) {
  const Layout::Runtime& at = runtime.layout.runtime;
  const bool has_gil = at.gil_locked != 0;
  const Fields fields(memory, runtime.address,
                      {at.main_interpreter, has_gil ? at.gil_locked : at.main_thread});
  if (!fields) return std::nullopt;
  return RuntimeState{
      .interpreter = fields.at(at.main_interpreter),
      .main_thread = fields.at(at.main_thread),
      .gil_holder = has_gil && fields.at<int>(at.gil_locked) > 0 ? fields.at(at.gil_holder) : 0};
}

}  // namespace fw::cpython
