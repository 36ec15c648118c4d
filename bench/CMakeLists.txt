add_executable(workload workload.cpp)
add_executable(bare_loop bare_loop.cpp)
