cmake_minimum_required(VERSION 3.18)
project(warpdevs VERSION 0.1.0 DESCRIPTION "Parallel, exact simulation of DEVS models" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" WARPDEVS_TOP_LEVEL)
option(WARPDEVS_TESTS "Build the tests, which need Criterion" OFF)
option(WARPDEVS_WERROR "Treat warnings as errors" OFF)
option(WARPDEVS_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(WARPDEVS_FUZZ "Build the libFuzzer targets; needs Clang and WARPDEVS_SANITIZE" OFF)

if(WARPDEVS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

# The programs of this tree link this, inner names and all. Users get the libraries of cmake/Libraries.cmake.
file(GLOB WARPDEVS_SOURCES CONFIGURE_DEPENDS src/*/*.c)
add_library(libwarpdevs STATIC ${WARPDEVS_SOURCES})
set_target_properties(libwarpdevs PROPERTIES OUTPUT_NAME warpdevs_inner)
target_include_directories(libwarpdevs PUBLIC include PRIVATE src)
target_compile_definitions(libwarpdevs PRIVATE XXH_INLINE_ALL)
# A fused multiply-add changes a model's last bits from one CPU to the next.
target_compile_options(libwarpdevs PUBLIC -ffp-contract=off)
target_link_libraries(libwarpdevs PRIVATE MPI::MPI_C PkgConfig::HWLOC PkgConfig::JANSSON PUBLIC m)
target_include_directories(libwarpdevs SYSTEM PRIVATE "${SCOTCH_INCLUDE_DIR}" "${RANDOM123_INCLUDE_DIR}"
                                                      "${XXHASH_INCLUDE_DIR}")
target_link_libraries(libwarpdevs PRIVATE ${SCOTCH_LIBRARIES})
if(WARPDEVS_UNPACKS)
    set_property(SOURCE src/input/unpack.c APPEND PROPERTY COMPILE_DEFINITIONS HAVE_LIBARCHIVE)
    target_link_libraries(libwarpdevs PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
endif()

target_link_libraries(libwarpdevs PRIVATE ${CMAKE_DL_LIBS})
include(cmake/Rti.cmake)

add_subdirectory(kit)
include(cmake/Libraries.cmake)
if(NOT WARPDEVS_TOP_LEVEL)
    return()
endif()

add_subdirectory(models)
add_subdirectory(bench)
add_subdirectory(examples)
if(TARGET warpdevs_shared)
    include(cmake/Install.cmake)
endif()

if(WARPDEVS_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(WARPDEVS_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
