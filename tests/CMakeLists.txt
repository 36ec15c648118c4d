find_package(GTest REQUIRED)

# Optimising the tests themselves would only slow the build.
add_compile_options(-O0)

add_library(fake_nvml SHARED fakes/fake_nvml.cpp fakes/script.cpp)
target_include_directories(fake_nvml PRIVATE . ${PROJECT_SOURCE_DIR}/src)
set_target_properties(fake_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake-nvml)

# The same library again, which plays a recording instead of a script.
add_library(replay_nvml SHARED
  fakes/replay/replay_nvml.cpp fakes/replay/answers.cpp fakes/replay/read_recording.cpp fakes/script.cpp)
target_include_directories(replay_nvml PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(replay_nvml PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(replay_nvml PROPERTIES
  OUTPUT_NAME nvidia-ml SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/replay-nvml)
# The job is running while a recording is read.
set_source_files_properties(fakes/replay/read_recording.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_compile_options(replay_nvml PRIVATE -fno-sanitize=all)
target_link_options(replay_nvml PRIVATE -fno-sanitize=all)
add_dependencies(fake_nvml replay_nvml)

# It is loaded into the job too, which has no sanitizer.
add_library(faults SHARED fakes/faults.cpp)
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

if(FLOPWATCH_FUZZ)
  add_executable(fuzzer fuzz/fuzzer.cpp fuzz/targets.cpp fuzz/conversations.cpp fuzz/python_memory.cpp)
  flopwatch_use_layers(fuzzer ${all_layers})
  target_include_directories(fuzzer PRIVATE .)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_executable(python_probe sources/python/python_probe.cpp fuzz/python_memory.cpp)
target_include_directories(python_probe PRIVATE .)
flopwatch_use_layers(python_probe sources formats os core)
target_link_libraries(python_probe PRIVATE nlohmann_json::nlohmann_json)

# `make docs` runs it, and a test holds the manual to what it writes.
add_executable(condition_tables ${PROJECT_SOURCE_DIR}/tools/manual/condition_tables.cpp)
flopwatch_use_layers(condition_tables analysis core)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp
  fuzz/targets.cpp fuzz/conversations.cpp fuzz/python_memory.cpp)
add_executable(unit_tests ${unit_sources})
flopwatch_use_layers(unit_tests ${all_layers})
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE GTest::gmock GTest::gtest_main ZLIB::ZLIB)
set_source_files_properties(support/files.cpp PROPERTIES
  COMPILE_DEFINITIONS FLOPWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB nvml_include ${FLOPWATCH_DEPS}/nvml/targets/*/include)
if(nvml_include)
  set_source_files_properties(sources/accelerators/nvidia/nvml/nvml_api_test.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${nvml_include}")
endif()
