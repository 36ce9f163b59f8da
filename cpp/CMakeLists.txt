# The engine: a static library that needs GMP and no Python.
find_path(GMP_INCLUDE_DIR gmp.h)
find_library(GMP_LIBRARY gmp)
if(NOT GMP_INCLUDE_DIR OR NOT GMP_LIBRARY)
  message(FATAL_ERROR "Cyclotome needs GMP. Install it with `apt-get install libgmp-dev`, "
                      "`dnf install gmp-devel` or `brew install gmp`.")
endif()
find_package(Threads REQUIRED)

# Each layer is one translation unit, but for the kernels, whose files keep their own flags and code.
set(layers base arith kernels random ring rlwe model scheme exact ckks io multiparty)
add_library(cyclotome STATIC)
set_target_properties(cyclotome PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(layer IN LISTS layers)
  if(layer STREQUAL "kernels")
    file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp)
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${layer})
  endif()
  target_sources(cyclotome PRIVATE ${sources})
endforeach()
target_compile_features(cyclotome PUBLIC cxx_std_20)
target_include_directories(cyclotome PRIVATE ${GMP_INCLUDE_DIR}
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(cyclotome PRIVATE ${GMP_LIBRARY} Threads::Threads)
# A fused multiply-add rounds differently, and every machine must give the same bits.
target_compile_options(cyclotome PUBLIC -ffp-contract=off)

include(kernels/instruction_sets.cmake)
add_instruction_sets(cyclotome)

# The engine as a CMake package. A wheel leaves it out.
if(NOT SKBUILD)
  include(GNUInstallDirs)
  set(headers ${CMAKE_INSTALL_INCLUDEDIR}/cyclotome)
  set(package ${CMAKE_INSTALL_LIBDIR}/cmake/cyclotome)
  install(TARGETS cyclotome EXPORT cyclotome-targets INCLUDES DESTINATION ${headers})
  install(DIRECTORY ${layers} DESTINATION ${headers}
          FILES_MATCHING PATTERN *.hpp PATTERN avx512ifma EXCLUDE PATTERN fma EXCLUDE
          PATTERN wide EXCLUDE)
  install(EXPORT cyclotome-targets NAMESPACE cyclotome:: DESTINATION ${package})
  install(FILES cyclotome-config.cmake DESTINATION ${package})
endif()

# The slot algebra and the reference's big-integer polynomials. They link nothing of the engine.
find_path(NTL_INCLUDE_DIR NTL/ZZX.h)
find_library(NTL_LIBRARY ntl)
if(NTL_INCLUDE_DIR AND NTL_LIBRARY)
  file(GLOB ntl_sources CONFIGURE_DEPENDS ntl/*.cpp)
  add_library(cyclotome_ntl STATIC ${ntl_sources})
  target_compile_features(cyclotome_ntl PUBLIC cxx_std_20)
  target_include_directories(cyclotome_ntl PUBLIC .)
  target_include_directories(cyclotome_ntl SYSTEM PUBLIC ${NTL_INCLUDE_DIR} ${GMP_INCLUDE_DIR})
  target_link_libraries(cyclotome_ntl PUBLIC ${NTL_LIBRARY} ${GMP_LIBRARY} Threads::Threads)
else()
  message(WARNING "NTL was not found, so cyclotome.reference.Scheme, fields and most other "
                  "slots will be missing. "
                  "Install it with `apt-get install libntl-dev` or `brew install ntl`.")
endif()
