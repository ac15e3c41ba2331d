warpdevs_add_model(network)
foreach(folder congestion hpcc ports rate_controls rdma routes tcp topology traffic)
    warpdevs_add_folder(network/${folder})
endforeach()
target_link_libraries(warpdevs_models PRIVATE LibXml2::LibXml2)

# Each file NAME.c in congestion/ becomes the choice tcp=NAME, and each in rate_controls/ a choice of cc.
foreach(folder congestion rate_controls)
    file(GLOB controls CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/${folder}/*.c")
    list(TRANSFORM controls REPLACE ".*/(.*)\\.c$" "CONTROL(\\1)\n")
    string(JOIN "" controls ${controls})
    file(GENERATE OUTPUT ${folder}.inc CONTENT "${controls}")
endforeach()
