add_executable(thermostat thermostat.c ../models/room/room.c)
target_link_libraries(thermostat PRIVATE warpdevs::warpdevs MPI::MPI_C)

add_executable(circuit circuit.c)
target_link_libraries(circuit PRIVATE warpdevs::warpdevs)

add_executable(ring ring.c)
target_link_libraries(ring PRIVATE warpdevs::warpdevs)

add_executable(sweets sweets.c)
target_link_libraries(sweets PRIVATE warpdevs::warpdevs)

if(NOT network IN_LIST WARPDEVS_OMITTED)
    add_executable(swift swift/swift.c)
    target_link_libraries(swift PRIVATE warpdevs::models)
endif()
