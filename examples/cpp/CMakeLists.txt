# A project of its own, which finds the engine where `make engine` installed it.
cmake_minimum_required(VERSION 3.20)
project(square LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(cyclotome REQUIRED)
add_executable(square square.cpp)
target_link_libraries(square PRIVATE cyclotome::cyclotome)
