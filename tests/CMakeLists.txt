pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# A program of small models that misbehave on purpose, built as a user's program would be.
file(GLOB fixture_sources CONFIGURE_DEPENDS fixtures/*.c)
add_executable(warpdevs_fixtures ${fixture_sources})
target_link_libraries(warpdevs_fixtures PRIVATE libwarpdevs)

file(GLOB kit_fixture_sources CONFIGURE_DEPENDS kit/fixtures/*.c)
add_executable(warpdevs_kit_fixtures ${kit_fixture_sources})
target_link_libraries(warpdevs_kit_fixtures PRIVATE libwarpdevs)

# Models with a known best partition, for tests and measurements.
add_executable(partition_models partition/models.c partition/program/main.c)
target_include_directories(partition_models PRIVATE .)
target_link_libraries(partition_models PRIVATE libwarpdevs)

file(GLOB test_sources CONFIGURE_DEPENDS */*.c)
list(FILTER test_sources EXCLUDE REGEX "/tests/(fixtures|fuzz)/[^/]*$")
foreach(area IN LISTS WARPDEVS_OMITTED)
    list(FILTER test_sources EXCLUDE REGEX "/tests/${area}/[^/]*$")
endforeach()
add_executable(warpdevs_tests ${test_sources})
add_dependencies(warpdevs_tests warpdevs workloads warpdevs_fixtures warpdevs_kit_fixtures)
target_include_directories(warpdevs_tests PRIVATE . ../src)
target_link_libraries(warpdevs_tests PRIVATE warpdevs_models PkgConfig::CRITERION PkgConfig::JANSSON)
target_compile_definitions(warpdevs_tests PRIVATE
    PROGRAM="$<TARGET_FILE:warpdevs>" FIXTURES="$<TARGET_FILE:warpdevs_fixtures>" MPIEXEC="${MPIEXEC_EXECUTABLE}"
    WORKLOADS="$<TARGET_FILE:workloads>" KIT_FIXTURES="$<TARGET_FILE:warpdevs_kit_fixtures>"
    PROJECT_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(warpdevs_tests partition_models)
target_link_libraries(warpdevs_tests PRIVATE PkgConfig::HWLOC)
target_include_directories(warpdevs_tests SYSTEM PRIVATE "${SCOTCH_INCLUDE_DIR}")
target_compile_definitions(warpdevs_tests PRIVATE PARTITION_MODELS="$<TARGET_FILE:partition_models>")
# Criterion's macros are not strict C.
target_compile_options(warpdevs_tests PRIVATE -Wno-pedantic -Wno-format-nonliteral)
add_test(NAME warpdevs_tests COMMAND warpdevs_tests)
