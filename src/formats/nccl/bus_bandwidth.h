#pragma once

#include <string>
#include <string_view>

namespace fw {

// "all_reduce" for "AllReduce", "allreduce" or "all_reduce_perf".
std::string operation_name(std::string_view spelling);

// Bus bandwidth over size by time, as nccl-tests defines it.
double bus_factor(std::string_view operation, double ranks);

}  // namespace fw
