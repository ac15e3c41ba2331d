warpdevs_add_model(network)
foreach(folder congestion hpcc ports routes tcp topology traffic)
    warpdevs_add_folder(network/${folder})
endforeach()
target_link_libraries(warpdevs_models PRIVATE LibXml2::LibXml2)

# Each file NAME.c in congestion/ becomes the choice tcp=NAME.
file(GLOB controls CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/congestion/*.c")
list(TRANSFORM controls REPLACE ".*/(.*)\\.c$" "CONTROL(\\1)\n")
string(JOIN "" controls ${controls})
file(GENERATE OUTPUT congestion.inc CONTENT "${controls}")
