# The kernels' own test and benchmark. They need neither Python nor GMP, so they cross-compile.
cmake_minimum_required(VERSION 3.20)
project(cyclotome_kernels LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_TYPE Release)
add_compile_options(-Wall -Wextra -ffp-contract=off)
find_package(Threads REQUIRED)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
file(GLOB sources CONFIGURE_DEPENDS ${root}/cpp/base/*.cpp ${root}/cpp/kernels/*.cpp)
add_library(kernels STATIC ${sources} ${root}/cpp/arith/modulus.cpp ${root}/cpp/arith/primes.cpp)
target_include_directories(kernels PUBLIC ${root}/cpp ${root}/tests)
target_link_libraries(kernels PUBLIC Threads::Threads)
include(${root}/cpp/kernels/instruction_sets.cmake)
add_instruction_sets(kernels)

add_executable(test_kernels main.cpp transforms.cpp columns.cpp sums.cpp rows.cpp ragged.cpp
                            complex_layers.cpp eight_lanes.cpp)
set_source_files_properties(eight_lanes.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)
target_link_libraries(test_kernels PRIVATE kernels)

add_executable(benchmark_kernels EXCLUDE_FROM_ALL ${root}/benchmarks/speed/kernels.cpp)
target_link_libraries(benchmark_kernels PRIVATE kernels)
