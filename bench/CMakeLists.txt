# Models for scripts/bench and the tests.
file(GLOB workload_sources CONFIGURE_DEPENDS workloads/*.c)
add_library(warpdevs_workload_models STATIC ${workload_sources})
target_link_libraries(warpdevs_workload_models PUBLIC libwarpdevs)

add_executable(workloads workloads.c)
target_link_libraries(workloads PRIVATE warpdevs_workload_models)

add_executable(time_reference time_reference.c)
target_include_directories(time_reference PRIVATE ../src)
target_link_libraries(time_reference PRIVATE warpdevs_workload_models)
