add_executable(workload workload.cpp)
add_executable(bare_loop bare_loop.cpp)
add_executable(simulated_cluster simulated_cluster.cpp)
flopwatch_use_layers(simulated_cluster store formats os core)
