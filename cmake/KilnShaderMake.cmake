# Makes a project that builds its shaders with ShaderMake build them with Kiln. It needs CMake 3.19.
#
#     cmake -B build -DCMAKE_PROJECT_INCLUDE=/path/to/KilnShaderMake.cmake
#
# Or include this file after the top project() call. ShaderMake's own CMake files still run: they find the
# compilers, and build the library that reads blobs.

find_program(KILN kiln REQUIRED DOC "The kiln program")
set(KILN_CACHE_DIR "${CMAKE_BINARY_DIR}/.kiln" CACHE PATH "Where Kiln keeps its cache")

set(_kiln_folder "${CMAKE_BINARY_DIR}/kiln")
if(CMAKE_HOST_WIN32)
    set(_kiln_as_shadermake "${_kiln_folder}/ShaderMake.exe")
else()
    set(_kiln_as_shadermake "${_kiln_folder}/ShaderMake")
endif()

# Serves projects that run the target `ShaderMake` by name: its executable is overwritten once it is linked.
function(_kiln_replace_executable)
    if(NOT TARGET ShaderMake)
        return()
    endif()
    get_target_property(type ShaderMake TYPE)
    get_target_property(is_replaced ShaderMake KILN_REPLACES)
    if(is_replaced OR NOT type STREQUAL "EXECUTABLE")
        return()
    endif()
    set_target_properties(ShaderMake PROPERTIES KILN_REPLACES TRUE)
    # A new Kiln or cache folder changes this definition, so every generator links and copies again.
    file(SHA256 "${KILN}" program)
    string(SHA256 identity "${program}${KILN_CACHE_DIR}")
    target_compile_definitions(ShaderMake PRIVATE "KILN_${identity}")
    add_custom_command(TARGET ShaderMake POST_BUILD
        COMMAND "${CMAKE_COMMAND}" -E copy "${_kiln_as_shadermake}" "$<TARGET_FILE:ShaderMake>"
        COMMAND "${CMAKE_COMMAND}" -E copy "${_kiln_folder}/kiln-cache-dir.txt"
            "$<TARGET_FILE_DIR:ShaderMake>/kiln-cache-dir.txt"
        VERBATIM)
endfunction()

# A command can be added to a target only from the target's own folder, after the target is made.
if(PROJECT_NAME STREQUAL "ShaderMake")
    cmake_language(DEFER CALL _kiln_replace_executable)
endif()

# The rest runs once, though this file is read after each project() call.
include_guard(GLOBAL)
set(CMAKE_PROJECT_ShaderMake_INCLUDE "${CMAKE_CURRENT_LIST_FILE}")

# Kiln takes ShaderMake's flags when it is called by that name. CMake makes this copy again when Kiln changes.
configure_file("${KILN}" "${_kiln_as_shadermake}" COPYONLY)
file(WRITE "${_kiln_folder}/kiln-cache-dir.txt" "${KILN_CACHE_DIR}\n")

# Serves projects that run ${SHADERMAKE_PATH}. ShaderMake resets the cache entry of that name at each configure,
# and a plain variable takes precedence over it.
set(SHADERMAKE_PATH "${_kiln_as_shadermake}")
message(STATUS "Kiln stands in for ShaderMake, with its cache in ${KILN_CACHE_DIR}")
