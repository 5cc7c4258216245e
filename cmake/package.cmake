# What is installed, and the packages that hold it. An installation can be moved.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ktune)
install(TARGETS ktune libktune EXPORT ktune-targets)
# A package would otherwise make everyone install one particular MPI.
if(TARGET ktune-mpi)
  install(TARGETS ktune-mpi COMPONENT mpi)
endif()
install(EXPORT ktune-targets NAMESPACE ktune:: DESTINATION ${config_folder})
install(DIRECTORY include/ktune DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY profiles DESTINATION ${CMAKE_INSTALL_DATADIR}/ktune)
install(FILES LICENSE CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES scripts/completion.bash RENAME ktune
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
include(cmake/manual.cmake)
install(FILES "${PROJECT_BINARY_DIR}/ktune.1" DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

write_basic_package_version_file(ktune-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ktune-config.cmake cmake/ktune-header.cmake
              "${PROJECT_BINARY_DIR}/ktune-config-version.cmake" DESTINATION ${config_folder})

file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/ktune.pc.in ktune.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ktune.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The ktune authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, glslc, gnuplot-nox, libvulkan1, ocl-icd-libopencl1")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};ktune;Unspecified;/")
include(CPack)
