# Two components: "library" for find_package(edgestate), and "program".
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/edgestate)
install(TARGETS edgestate_storage edgestate_snapshot edgestate_clock edgestate_live
        EXPORT edgestate-targets ARCHIVE COMPONENT library)
install(EXPORT edgestate-targets NAMESPACE edgestate:: DESTINATION ${package_folder}
        COMPONENT library)
write_basic_package_version_file(edgestate-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/edgestate-config.cmake ${PROJECT_BINARY_DIR}/edgestate-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)

# The one public header, and what it includes.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/edgestate)
install(FILES storage/include/edgestate/storage.hpp DESTINATION ${header_folder} COMPONENT library)
foreach(header clock/system_clock live/description live/device_view live/evidence live/settings
        live/store live/time live/update live/value snapshot/snapshotter)
  cmake_path(GET header PARENT_PATH part)
  install(FILES storage/${header}.hpp DESTINATION ${header_folder}/storage/${part}
          COMPONENT library)
endforeach()
target_include_directories(edgestate_storage INTERFACE
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}> $<INSTALL_INTERFACE:${header_folder}>)

if(EDGESTATE_GATEWAY)
  install(TARGETS edgestate COMPONENT program)
  install(DIRECTORY config/ DESTINATION ${CMAKE_INSTALL_DATADIR}/edgestate COMPONENT program)
  install(DIRECTORY docs/ TYPE DOC COMPONENT program)
  install(FILES toolchains/package/edgestate.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
          COMPONENT program)
  install(FILES toolchains/package/completion.bash RENAME edgestate
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
endif()
