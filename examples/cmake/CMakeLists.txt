cmake_minimum_required(VERSION 3.20)
project(load C)

find_program(KILN kiln REQUIRED)

set(out "${CMAKE_CURRENT_BINARY_DIR}/shaders")
add_custom_command(
  OUTPUT "${out}/kiln.stamp"
  # As byproducts, they rebuild what uses them only when they really change.
  BYPRODUCTS "${out}/tint.kiln" "${out}/tint.h"
  COMMAND "${KILN}" build "${CMAKE_CURRENT_SOURCE_DIR}/shaders"
          --out-dir "${out}" --cache-dir "${CMAKE_CURRENT_BINARY_DIR}/kiln-cache"
          --stamp "${out}/kiln.stamp" --depfile "${out}/kiln.d"
  DEPENDS "${KILN}"
  DEPFILE "${out}/kiln.d"
  COMMENT "Building shaders"
  VERBATIM)
add_custom_target(build_shaders DEPENDS "${out}/kiln.stamp")

add_executable(load main.c)
add_dependencies(load build_shaders)
target_include_directories(load PRIVATE "${out}")
