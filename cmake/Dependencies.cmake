find_package(Threads REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

find_library(ZLIB_LIBRARY NAMES libz.a z REQUIRED)
find_package(ZLIB REQUIRED)

set(OPENSSL_USE_STATIC_LIBS TRUE)
find_package(OpenSSL 1.1.1 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)

# A library that is linked statically where it can be. NAMES are its files, best first.
function(flopwatch_find name header)
  cmake_parse_arguments(FIND "" "" "NAMES;FOLDERS" ${ARGN})
  find_library(${name}_LIBRARY NAMES ${FIND_NAMES} REQUIRED)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${FIND_FOLDERS} REQUIRED)
  add_library(${name} UNKNOWN IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

flopwatch_find(zstd zstd.h NAMES libzstd.a zstd)
flopwatch_find(pugixml pugixml.hpp NAMES libpugixml.a pugixml)
flopwatch_find(pcre2 pcre2.h NAMES libpcre2-8.a pcre2-8)
flopwatch_find(agg agg_basics.h NAMES libagg_pic.a libagg.a agg FOLDERS agg2)
flopwatch_find(sqlite sqlite3.h NAMES libsqlite3.a sqlite3)
flopwatch_find(snappy snappy.h NAMES libsnappy.a snappy)
flopwatch_find(nghttp2 nghttp2/nghttp2.h NAMES libnghttp2.a nghttp2)
flopwatch_find(lua lua.hpp NAMES liblua5.4.a lua5.4 lua FOLDERS lua5.4)

# Used through their headers alone: Debian ships no static form of them.
find_path(FMT_INCLUDE_DIR fmt/core.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
