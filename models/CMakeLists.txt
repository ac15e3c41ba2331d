# The built-in models see the public headers, the kit and each other, but nothing under src/.
add_library(warpdevs_models STATIC builtin.c)
target_include_directories(warpdevs_models PUBLIC . ../kit PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(warpdevs_models PUBLIC libwarpdevs)

# Adds every source in the folder NAME.
function(warpdevs_add_folder name)
    file(GLOB sources CONFIGURE_DEPENDS "${name}/*.c")
    target_sources(warpdevs_models PRIVATE ${sources})
endfunction()

# The folder NAME must define `const wd_model NAME_model`.
macro(warpdevs_add_model name)
    warpdevs_add_folder(${name})
    string(APPEND BUILTIN_MODELS "MODEL(${name}_model)\n")
endmacro()

warpdevs_add_model(pingpong)
warpdevs_add_model(phold)
warpdevs_add_model(devstone)
warpdevs_add_model(queueing)
warpdevs_add_model(room)
warpdevs_add_model(terrain)
warpdevs_add_model(bgp)
warpdevs_add_model(life)
warpdevs_add_model(sir)

if(NOT WARPDEVS_UNPACKS)
    list(APPEND WARPDEVS_OMITTED input)
endif()

find_package(LibXml2)
if(LibXml2_FOUND)
    include(network/network.cmake)
else()
    message(STATUS "Without libxml2, the network model is left out")
    list(APPEND WARPDEVS_OMITTED network)
endif()

set(WARPDEVS_OMITTED ${WARPDEVS_OMITTED} PARENT_SCOPE) # their tests are left out too
file(GENERATE OUTPUT builtin.inc CONTENT "${BUILTIN_MODELS}")

# The library of models holds the kernel too. Sealed together, they are optimised together, as in the program.
if(TARGET warpdevs_shared)
    if(LibXml2_FOUND)
        set(model_libraries ${LIBXML2_LIBRARIES})
    endif()
    warpdevs_add_libraries(warpdevs-models STATIC models SHARED models_shared ARCHIVES warpdevs_models libwarpdevs
                           NEEDS ${model_libraries})
    foreach(target warpdevs-models_static warpdevs-models_shared)
        target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
    endforeach()
    set(WARPDEVS_MODEL_LIBRARIES ${model_libraries} PARENT_SCOPE)
endif()

add_executable(warpdevs main.c)
target_link_libraries(warpdevs PRIVATE warpdevs_models)
set_target_properties(warpdevs PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
