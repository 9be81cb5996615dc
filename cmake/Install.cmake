# What an installation holds besides the targets: the manual, and the files by which CMake and
# pkg-config find the library. Neither names the prefix.
include(CMakePackageConfigHelpers)

install(EXPORT vernier NAMESPACE vernier:: FILE vernier-targets.cmake DESTINATION lib/cmake/vernier)
install(FILES cmake/vernier-config.cmake testbench/VernierCheck.cmake DESTINATION lib/cmake/vernier)
write_basic_package_version_file(vernier-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/vernier-config-version.cmake DESTINATION lib/cmake/vernier)

configure_file(cmake/vernier.pc.in vernier.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/vernier.pc DESTINATION lib/pkgconfig)

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/vernier)
install(DIRECTORY docs DESTINATION share/doc/vernier)
install(DIRECTORY scripts/examples DESTINATION share/doc/vernier/scripts)
