# The module through which `federate` speaks to an RTI. It is built only if one with the IEEE 1516e C++ interface is
# found, and is loaded at run time, so nothing else needs C++ or the RTI.
include(GNUInstallDirs)
set_property(SOURCE src/federation/rti_module.c APPEND PROPERTY COMPILE_DEFINITIONS
             RTI_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}" RTI_INSTALLED_FOLDER="${CMAKE_INSTALL_FULL_LIBDIR}")

set(RTI_ROOT "" CACHE PATH "Where an RTI with the IEEE 1516e C++ interface is installed")
find_path(RTI_INCLUDE_DIR RTI/time/HLAinteger64Time.h HINTS "${RTI_ROOT}/include" PATH_SUFFIXES rti1516e)
find_library(RTI_LIBRARY rti1516e HINTS "${RTI_ROOT}/lib" "${RTI_ROOT}/lib64")
find_library(RTI_TIME_LIBRARY fedtime1516e HINTS "${RTI_ROOT}/lib" "${RTI_ROOT}/lib64")
if(NOT RTI_INCLUDE_DIR OR NOT RTI_LIBRARY OR NOT RTI_TIME_LIBRARY)
    if(RTI_ROOT)
        message(FATAL_ERROR "${RTI_ROOT} lacks RTI/time/HLAinteger64Time.h, librti1516e or libfedtime1516e. If they lie "
                            "elsewhere, give RTI_INCLUDE_DIR, RTI_LIBRARY and RTI_TIME_LIBRARY.")
    endif()
    message(STATUS "Without an RTI, the federate command has no module to speak through")
    return()
endif()

enable_language(CXX)
# Gives a C++ target the RTI. The standard's headers need C++14 or earlier, in which much of them is deprecated.
function(warpdevs_use_rti target)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 14 CXX_STANDARD_REQUIRED ON INSTALL_RPATH_USE_LINK_PATH ON
                                               INTERPROCEDURAL_OPTIMIZATION OFF)
    get_target_property(options ${target} COMPILE_OPTIONS)
    list(FILTER options EXCLUDE REGEX "prototypes")
    set_target_properties(${target} PROPERTIES COMPILE_OPTIONS "${options};-Wno-deprecated;-Wno-deprecated-declarations")
    target_include_directories(${target} SYSTEM PRIVATE "${RTI_INCLUDE_DIR}")
    # The two libraries need each other, and the linker must not drop the one that our code does not name.
    target_link_options(${target} PRIVATE LINKER:--no-as-needed)
    target_link_libraries(${target} PRIVATE "${RTI_LIBRARY}" "${RTI_TIME_LIBRARY}")
endfunction()

add_library(warpdevs-rti MODULE src/federation/rti1516e.cpp)
target_include_directories(warpdevs-rti PRIVATE src)
warpdevs_use_rti(warpdevs-rti)
