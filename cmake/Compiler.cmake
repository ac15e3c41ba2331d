set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(CMAKE_C_COMPILER MATCHES "smpicc$")
    # SimGrid's macros for malloc clash with malloc.h. It also looks main up by name, so nothing is hidden.
    add_compile_definitions(SMPI_NO_OVERRIDE_MALLOC)
else()
    set(CMAKE_C_VISIBILITY_PRESET hidden)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fno-semantic-interposition)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    # Inside a project that chose no build type, the kernel is still fast.
    set(CMAKE_BUILD_TYPE Release)
endif()

# A model's functions have fixed signatures, so unused parameters are normal.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wundef
                    -Wwrite-strings -Wformat=2 -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
                    -fno-math-errno)
# Packing neighbouring fields into vectors makes loads wait for the stores before them, all along the event path.
add_compile_options(-fno-tree-slp-vectorize)
# Otherwise the event path runs a few percent faster or slower with every change to the code that lies before it.
add_compile_options(-falign-functions=64)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # Finding an atomic counts bits. Every x86 processor since 2008 has the instruction.
    add_compile_options(-mpopcnt)
endif()
if(WARPDEVS_WERROR)
    add_compile_options(-Werror)
    # With link-time optimisation, some warnings only arise in the link.
    add_link_options(-Werror)
endif()

if(WARPDEVS_SANITIZE)
    add_compile_definitions(WD_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
    add_link_options(-fsanitize=address,undefined)
elseif(CMAKE_BUILD_TYPE STREQUAL "Release")
    # Link-time optimisation inlines the API's small calls into a model's functions.
    include(CheckIPOSupported)
    check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
        # Programs that link without it need machine code in the library as well.
        list(TRANSFORM CMAKE_C_COMPILE_OPTIONS_IPO REPLACE "-fno-fat-lto-objects" "-ffat-lto-objects")
    endif()
endif()

if(WARPDEVS_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()
