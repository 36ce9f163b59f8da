# The rules on secrets, checked on the installed engine as it is compiled for use.
cmake_minimum_required(VERSION 3.20)
project(cyclotome_secrets LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(cyclotome REQUIRED)
add_executable(test_secrets main.cpp exact.cpp ckks.cpp multiparty.cpp)
target_link_libraries(test_secrets PRIVATE cyclotome::cyclotome)
