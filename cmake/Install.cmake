include(GNUInstallDirs)

set(share ${PROJECT_BINARY_DIR}/share)
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(make_manual tools/manual/make_manual.cpp)
  flopwatch_use_layers(make_manual cli os core)
  target_compile_definitions(make_manual PRIVATE FLOPWATCH_VERSION="${PROJECT_VERSION}")
  add_custom_command(OUTPUT ${share}/man/man1/flopwatch.1 COMMAND make_manual ${share} DEPENDS make_manual
    COMMENT "Writing the man pages and completions")
  add_custom_target(manual ALL DEPENDS ${share}/man/man1/flopwatch.1)
  install(DIRECTORY ${share}/ DESTINATION ${CMAKE_INSTALL_DATADIR})
endif()

install(TARGETS flopwatch)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY deploy DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)
install(CODE "execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/licences.sh \"${FLOPWATCH_LIBRARY_ROOT}\"
  OUTPUT_FILE ${PROJECT_BINARY_DIR}/THIRD-PARTY-LICENCES COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/THIRD-PARTY-LICENCES DESTINATION ${CMAKE_INSTALL_DOCDIR})
