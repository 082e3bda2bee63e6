# Builds the C library and the `kiln` program, and installs them with the header and the CMake package:
#
#     cmake -D PREFIX=DIR -P cmake/install.cmake
#
# With `-D BUILT=DIR`, it builds nothing, and takes the files from that folder of Cargo's, such as target/release.
cmake_minimum_required(VERSION 3.20)
if(NOT PREFIX)
    message(FATAL_ERROR "name the folder to install to: cmake -D PREFIX=DIR -P cmake/install.cmake")
endif()
get_filename_component(PREFIX "${PREFIX}" ABSOLUTE)
get_filename_component(source "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

if(NOT BUILT)
    set(BUILT "${source}/target/release")
    execute_process(COMMAND cargo build --locked --release --features remote -p kiln-c -p kiln-cli --target-dir "${source}/target"
        WORKING_DIRECTORY "${source}" COMMAND_ERROR_IS_FATAL ANY)
endif()

# Cargo leaves every library in `deps`, even one that was built only for the tests.
file(GLOB libraries "${BUILT}/deps/libshaderkiln.a" "${BUILT}/deps/libshaderkiln.so" "${BUILT}/deps/libshaderkiln.dylib"
    "${BUILT}/deps/libshaderkiln.dll.a" "${BUILT}/deps/shaderkiln.lib" "${BUILT}/deps/shaderkiln.dll.lib")
file(GLOB programs "${BUILT}/kiln" "${BUILT}/kiln.exe" "${BUILT}/deps/shaderkiln.dll")
if(NOT libraries OR NOT programs)
    message(FATAL_ERROR "${BUILT} lacks the library or the program; run `cargo build` first")
endif()
file(INSTALL ${libraries} DESTINATION "${PREFIX}/lib" USE_SOURCE_PERMISSIONS)
file(INSTALL ${programs} DESTINATION "${PREFIX}/bin" USE_SOURCE_PERMISSIONS)
file(INSTALL "${source}/capi/include/shaderkiln.h" DESTINATION "${PREFIX}/include")
file(INSTALL "${source}/cmake/ShaderkilnConfig.cmake" DESTINATION "${PREFIX}/lib/cmake/Shaderkiln")
