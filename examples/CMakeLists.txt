add_executable(thermostat thermostat.c ../models/room/room.c)
target_link_libraries(thermostat PRIVATE warpdevs::warpdevs MPI::MPI_C)

add_executable(circuit circuit.c)
target_link_libraries(circuit PRIVATE warpdevs::warpdevs)

add_executable(ring ring.c)
target_link_libraries(ring PRIVATE warpdevs::warpdevs)

add_executable(sweets sweets.c)
target_link_libraries(sweets PRIVATE warpdevs::warpdevs)

add_executable(depots federation/depots.c)
target_link_libraries(depots PRIVATE warpdevs::warpdevs)

if(TARGET warpdevs::models_shared AND NOT network IN_LIST WARPDEVS_OMITTED)
    # These are only compiled here. The tests link them against an install, as a user would.
    add_library(network_examples OBJECT network/swift.c network/tcn.c network/flowlet.c)
    target_link_libraries(network_examples PRIVATE warpdevs::models_shared)
endif()
