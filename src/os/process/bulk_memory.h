#pragma once

#include <memory>
#include <memory_resource>

namespace fw {

// For millions of small things that all end together. To be given fresh pages takes as long as the work on
// them, so once it has grown, a second thread asks for huge ones ahead of need.
std::unique_ptr<std::pmr::memory_resource> make_bulk_memory();

}  // namespace fw
