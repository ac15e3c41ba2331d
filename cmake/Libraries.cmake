# The libraries that users link. Each is made from one object in which only the names of the public headers are global,
# so that a model's own names cannot clash with ours.
if(CMAKE_C_COMPILER MATCHES "smpicc$")
    # SimGrid's compiler links only whole programs.
    add_library(warpdevs::warpdevs ALIAS libwarpdevs)
    return()
endif()

if(CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    set(seal_options -O3 -fPIC ${CMAKE_C_COMPILE_OPTIONS_IPO})
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
        list(APPEND seal_options -flinker-output=nolto-rel)
    endif()
endif()
# A compiler such as mpicc adds libraries to every link, even to this partial one, where they are not found or would be
# copied in. An empty archive stands in for each.
set(empty_libraries "${PROJECT_BINARY_DIR}/CMakeFiles/empty_libraries")
file(MAKE_DIRECTORY "${empty_libraries}")
foreach(name IN LISTS WARPDEVS_COMPILER_LIBRARY_NAMES)
    file(WRITE "${empty_libraries}/lib${name}.a" "!<arch>\n")
endforeach()

# By path, so that a program gets the very MPI that the library was compiled for.
set(WARPDEVS_NEEDED_LIBRARIES ${WARPDEVS_MPI_LIBRARIES} ${HWLOC_LINK_LIBRARIES} ${JANSSON_LINK_LIBRARIES}
                              ${SCOTCH_LIBRARIES} -l${CMAKE_DL_LIBS})
if(WARPDEVS_UNPACKS)
    list(APPEND WARPDEVS_NEEDED_LIBRARIES ${LibArchive_LIBRARIES} ${ZLIB_LIBRARIES})
endif()
if(WARPDEVS_SANITIZE)
    set(WARPDEVS_USER_LINK_OPTIONS -fsanitize=address,undefined)
endif()

# Makes the libraries libNAME.a and libNAME.so of the ARCHIVES. They are the targets NAME_static and NAME_shared, which
# users know as warpdevs::STATIC and warpdevs::SHARED.
function(warpdevs_add_libraries name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "STATIC;SHARED" "ARCHIVES;NEEDS")
    set(sealed "${PROJECT_BINARY_DIR}/${name}_sealed.o")
    list(TRANSFORM arg_ARCHIVES REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
    add_custom_command(
        OUTPUT "${sealed}"
        COMMAND "${CMAKE_C_COMPILER}" ${seal_options} -r -nostdlib -o "${sealed}" "-L${empty_libraries}"
                -Wl,--whole-archive ${files} -Wl,--no-whole-archive
        COMMAND "${CMAKE_OBJCOPY}" --localize-hidden "${sealed}"
        DEPENDS ${arg_ARCHIVES}
        COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${name}_sealed DEPENDS "${sealed}")

    foreach(kind STATIC SHARED)
        string(TOLOWER ${name}_${kind} target)
        add_library(${target} ${kind} "${sealed}")
        add_library(warpdevs::${arg_${kind}} ALIAS ${target})
        add_dependencies(${target} ${name}_sealed)
        set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${arg_${kind}} LINKER_LANGUAGE C
                                                   ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                                                   LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
        target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
        target_compile_features(${target} INTERFACE c_std_11)
        target_compile_options(${target} INTERFACE $<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>)
        target_link_options(${target} INTERFACE ${WARPDEVS_USER_LINK_OPTIONS})
        # As a flag, since a target of the user may be called m.
        target_link_libraries(${target} PRIVATE ${WARPDEVS_NEEDED_LIBRARIES} ${arg_NEEDS} PUBLIC -lm)
    endforeach()
    # Until 1.0, a minor version may change the layout of the public structs.
    set_target_properties(${name}_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                                    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    target_link_options(${name}_shared PRIVATE LINKER:-Bsymbolic-functions)
endfunction()

warpdevs_add_libraries(warpdevs STATIC warpdevs SHARED shared ARCHIVES libwarpdevs)
if(NOT WARPDEVS_TOP_LEVEL)
    set_target_properties(warpdevs_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
