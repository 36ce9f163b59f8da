cmake_minimum_required(VERSION 3.20)
project(cyclotome LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra)

add_subdirectory(cpp)

# The extension modules, when pip runs the build.
if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)

  pybind11_add_module(_core NO_EXTRAS src/module.cpp src/errors.cpp src/threads.cpp src/kernels.cpp
                      src/random.cpp src/ring.cpp src/rlwe.cpp src/parameters.cpp src/scheme.cpp
                      src/planning.cpp src/storage.cpp src/memory.cpp)
  target_link_libraries(_core PRIVATE cyclotome)
  target_compile_options(_core PRIVATE -O1)  # glue, which builds twice as fast so
  install(TARGETS _core DESTINATION cyclotome)

  if(TARGET cyclotome_ntl)
    pybind11_add_module(_ntl NO_EXTRAS src/ntl.cpp src/ntl_call.cpp)
    target_link_libraries(_ntl PRIVATE cyclotome_ntl)
    install(TARGETS _ntl DESTINATION cyclotome)
  endif()
endif()
