#pragma once

#include <string>
#include <string_view>

#include "os/files/fd.h"

namespace fw {

// A file of /proc or /sys that is read again and again. It stays open, which is several times
// cheaper, and which ties it to one process or cgroup even if the name is reused.
class KernelFile {
 public:
  KernelFile() = default;
  explicit KernelFile(std::string path) : path_(std::move(path)) {}

  // Empty when unreadable. Valid until the next read of this file.
  std::string_view read();

 private:
  std::string path_;
  Fd file_;
  std::string buffer_;
};

// Whether keeping it open would eat into the last quarter of this process's descriptors, which the recording
// needs.
bool leaves_too_few_descriptors(const Fd& newest);

// The content of a small file, or nothing.
std::string read_or_empty(const std::string& path);

// The same without white space around it, and without the NUL bytes that pad a copy of a sysfs file.
std::string read_word_file(const std::string& path);

}  // namespace fw
