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
# Several files to a translation unit, which more than halves the build. `make lint` turns it off.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
add_compile_options(-Wall -Wextra)

add_subdirectory(cpp)

# The extension modules, when pip runs the build.
option(CYCLOTOME_PYTHON "Build the Python extension modules without pip" OFF)
option(CYCLOTOME_PROBE "Also build cyclotome._probe, which tests and benchmarks need" OFF)
if(SKBUILD OR CYCLOTOME_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 3.0 CONFIG REQUIRED)

  # Each is one translation unit, which parses and instantiates pybind11 once.
  function(add_extension name folder library)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    pybind11_add_module(${name} NO_EXTRAS ${sources})
    target_include_directories(${name} PRIVATE src)
    target_link_libraries(${name} PRIVATE ${library})
    target_compile_options(${name} PRIVATE -O1)  # glue, which builds twice as fast so
    set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    install(TARGETS ${name} DESTINATION cyclotome)
  endfunction()

  add_extension(_core src cyclotome)
  if(TARGET cyclotome_ntl)
    add_extension(_ntl src/ntl cyclotome_ntl)
  endif()
  if(CYCLOTOME_PROBE)
    add_extension(_probe src/probe cyclotome)
  endif()
endif()
