#include "os/library.h"

#include <dlfcn.h>

namespace fw {

Result<Library> Library::open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!handle) return fail("{}", dlerror());
  return Library(handle);
}

void* Library::symbol(const char* name) const { return dlsym(handle_, name); }

void Library::unload() const { dlclose(handle_); }

}  // namespace fw
