#pragma once

#include <string>

namespace fw {

// Where other recorders write the rest of a job.
struct SharedJob {
  std::string folder;  // Empty if this recorder sees all of it.
  std::string launch;  // The same for the ranks of one srun or mpirun, and else empty.
};

}  // namespace fw
