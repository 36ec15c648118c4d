# Each folder under src/ is a library that can include only the layers it names. A layer's headers
# are reached through a link of its own, so a forbidden #include is a compile error.

function(flopwatch_target_of layer result)
  string(REPLACE / _ name ${layer})
  set(${result} flopwatch_${name} PARENT_SCOPE)
endfunction()

function(flopwatch_use_layers target)
  foreach(layer IN LISTS ARGN)
    flopwatch_target_of(${layer} library)
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/layers/${library})
    if(NOT target STREQUAL library)
      target_link_libraries(${target} PRIVATE ${library})
    endif()
  endforeach()
endfunction()

# WITHOUT is a folder inside it that is a layer of its own.
function(flopwatch_layer name)
  cmake_parse_arguments(LAYER "" WITHOUT "USES;LIBRARIES" ${ARGN})
  flopwatch_target_of(${name} library)
  set(link ${PROJECT_BINARY_DIR}/layers/${library}/${name})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${link} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  if(LAYER_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "^src/${LAYER_WITHOUT}/")
  endif()
  add_library(${library} STATIC ${sources})
  flopwatch_use_layers(${library} ${name} ${LAYER_USES})
  target_link_libraries(${library} PRIVATE ${LAYER_LIBRARIES})
  set_property(GLOBAL APPEND PROPERTY FLOPWATCH_LAYERS ${name})
endfunction()

# A feature may use every layer up to render, and the features that it names, with their rules. Its own rules/
# sees only core, formats and analysis, so it cannot read, write or ask anything.
function(flopwatch_feature name)
  cmake_parse_arguments(FEATURE "" "" USES ${ARGN})
  list(TRANSFORM FEATURE_USES PREPEND features/)
  foreach(used IN LISTS FEATURE_USES)
    if(EXISTS ${PROJECT_SOURCE_DIR}/src/${used}/rules)
      list(APPEND FEATURE_USES ${used}/rules)
    endif()
  endforeach()
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/features/${name}/rules)
    set(rules features/${name}/rules)
    flopwatch_layer(${rules} USES core formats analysis)
  endif()
  flopwatch_layer(features/${name} WITHOUT ${rules}
    USES core os formats analysis sources store record query render ${rules} ${FEATURE_USES}
    LIBRARIES nlohmann_json::nlohmann_json)
endfunction()
