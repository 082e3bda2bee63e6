cmake_minimum_required(VERSION 3.20)
project(on_demand CXX)

find_package(Shaderkiln REQUIRED)
find_package(Vulkan REQUIRED)

add_executable(on_demand main.cpp gpu.cpp)
target_compile_features(on_demand PRIVATE cxx_std_17)
target_link_libraries(on_demand PRIVATE Shaderkiln::static Vulkan::Vulkan)
