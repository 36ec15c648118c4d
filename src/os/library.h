#pragma once

#include <string>

#include "core/result.h"

namespace fw {

// A shared library, loaded on demand and never unloaded: a thread may be stuck inside it.
class Library {
 public:
  static Result<Library> open(const std::string& name);

  // Null when the library lacks the symbol.
  void* symbol(const char* name) const;

 private:
  explicit Library(void* handle) : handle_(handle) {}
  void* handle_;
};

}  // namespace fw
