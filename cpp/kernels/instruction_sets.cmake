# Adds the vector kernels of this architecture to a target that has kernels/dispatch.cpp.
# Instruction-set flags go on their files alone, so that one build runs on every CPU.
function(add_instruction_sets target)
  file(GLOB fma_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fma/*.cpp)
  file(GLOB ifma_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/avx512ifma/*.cpp)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND fma_sources ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wide/avx2.cpp)
    list(APPEND ifma_sources ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wide/avx512.cpp)
    target_sources(${target} PRIVATE ${fma_sources} ${ifma_sources})
    target_compile_definitions(${target} PRIVATE CYCLOTOME_HAS_AVX2 CYCLOTOME_HAS_AVX512IFMA)
    set_source_files_properties(${fma_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
    # GCC 12 takes the undefined vectors in its own intrinsics for uninitialised variables.
    set(ifma_flags -mavx512f -mavx512dq -mavx512ifma
                   $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> -Wno-uninitialized)
    set_source_files_properties(${ifma_sources} PROPERTIES COMPILE_OPTIONS "${ifma_flags}")
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    target_sources(${target} PRIVATE ${fma_sources})
    target_compile_definitions(${target} PRIVATE CYCLOTOME_HAS_NEON)
  endif()
endfunction()
