# find_package(cyclotome) gives the target cyclotome::cyclotome.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/cyclotome-targets.cmake)
