find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

find_library(ZLIB_LIBRARY NAMES libz.a z REQUIRED)
find_package(ZLIB REQUIRED)

find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
add_library(zstd UNKNOWN IMPORTED)
set_target_properties(zstd PROPERTIES
  IMPORTED_LOCATION ${ZSTD_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${ZSTD_INCLUDE_DIR})

# Used through their headers alone: Debian ships no static form of them.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
