# The kit is part of the library, but like a model it sees only the public headers.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_library(warpdevs_kit OBJECT ${sources})
target_include_directories(warpdevs_kit PRIVATE . ../include)
target_compile_options(warpdevs_kit PRIVATE -ffp-contract=off)
target_sources(libwarpdevs PRIVATE $<TARGET_OBJECTS:warpdevs_kit>)
