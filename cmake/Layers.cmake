# Each folder under src/ is a library that can include only the layers it names. A layer's headers
# are reached through a link of its own, so a forbidden #include is a compile error.

function(flopwatch_use_layers target)
  foreach(layer IN LISTS ARGN)
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/layers/${layer})
    if(NOT target STREQUAL flopwatch_${layer})
      target_link_libraries(${target} PRIVATE flopwatch_${layer})
    endif()
  endforeach()
endfunction()

function(flopwatch_layer name)
  cmake_parse_arguments(LAYER "" "" "USES;LIBRARIES" ${ARGN})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/layers/${name})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${PROJECT_BINARY_DIR}/layers/${name}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(flopwatch_${name} STATIC ${sources})
  flopwatch_use_layers(flopwatch_${name} ${name} ${LAYER_USES})
  target_link_libraries(flopwatch_${name} PRIVATE ${LAYER_LIBRARIES})
endfunction()
