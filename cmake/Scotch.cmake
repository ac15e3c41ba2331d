# Scotch 6 or 7, with integers of either size. Most installations have neither a CMake package nor a pkg-config file.
find_path(SCOTCH_INCLUDE_DIR scotch.h PATH_SUFFIXES scotch REQUIRED)

# The library must be the header's own. Debian keeps each size in folders of one name, such as scotch-int64.
get_filename_component(scotch_variant "${SCOTCH_INCLUDE_DIR}" NAME)
string(REGEX REPLACE "/include(/[^/]*)?/?$" "" scotch_prefix "${SCOTCH_INCLUDE_DIR}")
find_library(SCOTCH_LIBRARY scotch HINTS "${scotch_prefix}/lib" PATH_SUFFIXES "${scotch_variant}" REQUIRED)
get_filename_component(scotch_folder "${SCOTCH_LIBRARY}" DIRECTORY)
find_library(SCOTCH_ERROR_LIBRARY scotcherr HINTS "${scotch_folder}" REQUIRED)
set(SCOTCH_LIBRARIES "${SCOTCH_LIBRARY}" "${SCOTCH_ERROR_LIBRARY}")

# A static Scotch does not say what it needs, and neither do some shared ones.
find_package(Threads REQUIRED)
list(APPEND SCOTCH_LIBRARIES ${CMAKE_THREAD_LIBS_INIT} -lm)
if(SCOTCH_LIBRARY MATCHES "\\.a$")
    foreach(name z bz2 lzma)
        find_library(SCOTCH_NEEDS_${name} ${name})
        mark_as_advanced(SCOTCH_NEEDS_${name})
        if(SCOTCH_NEEDS_${name})
            list(APPEND SCOTCH_LIBRARIES "${SCOTCH_NEEDS_${name}}")
        endif()
    endforeach()
endif()

# A header of one size links with a library of the other, and then partitions garbage.
set(scotch_trial "${PROJECT_BINARY_DIR}/CMakeFiles/scotch_trial.c")
file(WRITE "${scotch_trial}" [[
#include <stdint.h>
#include <stdio.h>
#include <scotch.h>
#if SCOTCH_VERSION < 6
#error "Scotch 6 or 7 is needed"
#endif
int main(void) {
    if (SCOTCH_numSizeof() != sizeof(SCOTCH_Num))
        return 3;
    SCOTCH_randomSeed(1);
#if SCOTCH_VERSION >= 7
    SCOTCH_Context context;
    SCOTCH_contextInit(&context);
    SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1);
#endif
    return 0;
}
]])
set(trial_settings CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${SCOTCH_INCLUDE_DIR}" LINK_LIBRARIES ${SCOTCH_LIBRARIES})
if(CMAKE_CROSSCOMPILING OR CMAKE_C_COMPILER MATCHES "smpicc$")
    try_compile(scotch_links "${PROJECT_BINARY_DIR}" "${scotch_trial}" ${trial_settings} OUTPUT_VARIABLE scotch_log)
else()
    try_run(scotch_status scotch_links "${PROJECT_BINARY_DIR}" "${scotch_trial}" ${trial_settings}
            COMPILE_OUTPUT_VARIABLE scotch_log)
endif()
if(NOT scotch_links)
    message(FATAL_ERROR "${SCOTCH_INCLUDE_DIR}/scotch.h and ${SCOTCH_LIBRARY} are not a Scotch 6 or 7 that can be "
                        "used. Set SCOTCH_INCLUDE_DIR and SCOTCH_LIBRARY.\n${scotch_log}")
elseif(scotch_status EQUAL 3)
    message(FATAL_ERROR "${SCOTCH_INCLUDE_DIR}/scotch.h and ${SCOTCH_LIBRARY} have integers of different sizes. Set "
                        "SCOTCH_INCLUDE_DIR and SCOTCH_LIBRARY to those of one installation.")
endif()
