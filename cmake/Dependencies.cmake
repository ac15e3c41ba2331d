# Finds the libraries, and refuses those that the build would fail on later.
find_package(MPI 3.0 REQUIRED COMPONENTS C)
# When the compiler is MPI's own, FindMPI lists no libraries. A user's program needs them all the same.
set(WARPDEVS_MPI_LIBRARIES ${MPI_C_LIBRARIES})
set(WARPDEVS_COMPILER_LIBRARY_NAMES ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(FILTER WARPDEVS_COMPILER_LIBRARY_NAMES EXCLUDE REGEX "/|^(c|gcc|gcc_s|gcc_eh)$")
if(NOT MPI_C_LIBRARIES)
    foreach(name IN LISTS WARPDEVS_COMPILER_LIBRARY_NAMES)
        if(name MATCHES "^(pthread|m|dl|rt|util)$") # parts of the C library, which each program finds for itself
            list(APPEND WARPDEVS_MPI_LIBRARIES -l${name})
            continue()
        endif()
        find_library(COMPILER_LIBRARY_${name} ${name} PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} NO_DEFAULT_PATH)
        mark_as_advanced(COMPILER_LIBRARY_${name})
        if(COMPILER_LIBRARY_${name})
            list(APPEND WARPDEVS_MPI_LIBRARIES "${COMPILER_LIBRARY_${name}}")
        endif()
    endforeach()
endif()

find_package(PkgConfig REQUIRED)
# The first with hwloc_bitmap_to_ulongs, and the first with json_error_code.
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.11)
include("${CMAKE_CURRENT_LIST_DIR}/Scotch.cmake")

find_package(LibArchive 3.3.3) # the first that reads zstd
find_package(ZLIB)
if(LibArchive_FOUND AND ZLIB_FOUND)
    set(WARPDEVS_UNPACKS ON)
else()
    message(STATUS "Without libarchive and zlib, input files cannot be compressed")
endif()

find_path(RANDOM123_INCLUDE_DIR Random123/threefry.h)
if(NOT RANDOM123_INCLUDE_DIR)
    message(FATAL_ERROR "Random123 was not found. It is only headers: unpack its source anywhere, and configure with "
                        "-DRANDOM123_INCLUDE_DIR=THAT_FOLDER/include")
endif()

# Checkpoints hold XXH3 hashes, whose values changed from release to release until 0.8.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
file(STRINGS "${XXHASH_INCLUDE_DIR}/xxhash.h" xxhash_version REGEX "^#define XXH_VERSION_(MAJOR|MINOR) ")
list(TRANSFORM xxhash_version REPLACE "[^0-9]" "")
list(JOIN xxhash_version "." xxhash_version)
if(xxhash_version VERSION_LESS 0.8)
    message(FATAL_ERROR "${XXHASH_INCLUDE_DIR} has xxHash ${xxhash_version}, and 0.8 or later is needed")
endif()
