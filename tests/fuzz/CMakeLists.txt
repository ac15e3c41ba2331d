# Each source is one libFuzzer program, fuzz_NAME.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(fuzz_${name} "${source}")
    target_include_directories(fuzz_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
    target_link_libraries(fuzz_${name} PRIVATE warpdevs_models)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
