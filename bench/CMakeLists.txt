add_executable(workload workload.cpp)
# Tests know how much memory it takes.
target_compile_options(workload PRIVATE -fno-sanitize=all)
target_link_options(workload PRIVATE -fno-sanitize=all)
add_executable(bare_loop bare_loop.cpp)
add_executable(simulated_cluster simulated_cluster.cpp)
flopwatch_use_layers(simulated_cluster store formats os core)
add_executable(simulated_now simulated_now.cpp)
flopwatch_use_layers(simulated_now store formats os core)
