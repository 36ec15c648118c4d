# What another compiler newly warns of must not stop a user's build.
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^(GNU 12|Clang 19)\\.")
  set(strict -Werror)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow ${strict} -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # These fire inside the standard library's optional and string once inlined (GCC bugs 80635, 105329).
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options(-Wno-dangling-reference -Wno-array-bounds -Wno-stringop-overflow)
  endif()
else()
  # The standard library uses functions that it has itself deprecated.
  add_compile_options(-Wno-deprecated-declarations -Wno-missing-designated-field-initializers)
endif()
if(FLOPWATCH_SANITIZE)
  add_compile_options(-fsanitize=${FLOPWATCH_SANITIZE} -fno-sanitize-recover=all -g1 -O1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${FLOPWATCH_SANITIZE})
endif()
if(FLOPWATCH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
