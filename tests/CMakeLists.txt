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

file(GLOB host_sources CONFIGURE_DEPENDS stepping/fixtures/*.c)
add_executable(stepping_host ${host_sources} kernel/random_model.c ../models/room/room.c)
target_include_directories(stepping_host PRIVATE . ../src)
# The API comes from the shared library, and only the test's own hashes from the inner one.
target_link_libraries(stepping_host PRIVATE warpdevs::shared libwarpdevs MPI::MPI_C)

add_executable(moving_run run/fixtures/moving.c kernel/random_model.c)
target_include_directories(moving_run PRIVATE . ../src)
target_link_libraries(moving_run PRIVATE warpdevs_models MPI::MPI_C)

# CI has no RTI, so federates are tested against this one.
add_library(stand_in_rti MODULE federation/stand_in/federation.c federation/stand_in/services.c)
target_include_directories(stand_in_rti PRIVATE . ../src)
target_link_libraries(stand_in_rti PRIVATE libwarpdevs)

add_executable(federation_halves federation/fixtures/halves.c kernel/random_model.c)
target_include_directories(federation_halves PRIVATE . ../src)
target_link_libraries(federation_halves PRIVATE libwarpdevs)

add_executable(freeze_at_write support/tools/freeze_at_write.c)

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
add_dependencies(warpdevs_tests stepping_host thermostat circuit ring sweets)
target_compile_definitions(warpdevs_tests PRIVATE HOST="$<TARGET_FILE:stepping_host>" BUILD_DIR="${PROJECT_BINARY_DIR}"
                                                  CMAKE="${CMAKE_COMMAND}" COMPILER="${CMAKE_C_COMPILER}")
add_dependencies(warpdevs_tests freeze_at_write)
target_compile_definitions(warpdevs_tests PRIVATE FREEZE_AT_WRITE="$<TARGET_FILE:freeze_at_write>")
add_dependencies(warpdevs_tests moving_run)
target_compile_definitions(warpdevs_tests PRIVATE MOVING="$<TARGET_FILE:moving_run>")
add_dependencies(warpdevs_tests warpdevs-models_static warpdevs-models_shared) # the tests install them
if(NOT network IN_LIST WARPDEVS_OMITTED)
    add_executable(own_controls network/fixtures/controls.c)
    target_link_libraries(own_controls PRIVATE warpdevs::models_shared)
    add_dependencies(warpdevs_tests own_controls)
    target_compile_definitions(warpdevs_tests PRIVATE OWN_CONTROLS="$<TARGET_FILE:own_controls>")
    add_executable(switch_parts network/fixtures/switch_parts.c)
    target_link_libraries(switch_parts PRIVATE warpdevs::models_shared)
    add_dependencies(warpdevs_tests switch_parts)
    target_compile_definitions(warpdevs_tests PRIVATE SWITCH_PARTS="$<TARGET_FILE:switch_parts>")
endif()
add_dependencies(warpdevs_tests stand_in_rti federation_halves depots)
target_compile_definitions(warpdevs_tests PRIVATE
    STAND_IN_RTI="$<TARGET_FILE:stand_in_rti>" HALVES="$<TARGET_FILE:federation_halves>"
    INSTALLED_RTI_MODULE="${CMAKE_INSTALL_FULL_LIBDIR}/libwarpdevs-rti.so")
if(TARGET warpdevs-rti)
    add_executable(harbour_partner federation/partner/harbour.cpp)
    warpdevs_use_rti(harbour_partner)
    add_dependencies(warpdevs_tests warpdevs-rti harbour_partner)
endif()
# Criterion's macros are not strict C.
target_compile_options(warpdevs_tests PRIVATE -Wno-pedantic -Wno-format-nonliteral)
add_test(NAME warpdevs_tests COMMAND warpdevs_tests)
