add_library(bench_support STATIC image.c program.c)
target_link_libraries(bench_support PUBLIC weir_common)

if(TARGET weir_access)
  add_executable(list-io list_io.c)
  target_link_libraries(list-io PRIVATE bench_support weir_access)
endif()

# The driver finds the programs by their paths in the build folder, and each MPI's launcher here.
set(launchers "")
foreach(abi IN LISTS WEIR_MPIS)
  add_executable(workload-${abi} footprint.c shape.c transfer.c workload.c)
  target_link_libraries(workload-${abi} PRIVATE bench_support mpi::${abi} Threads::Threads m)
  if(WEIR_MPIEXEC_${abi})
    string(APPEND launchers "${abi}=${WEIR_MPIEXEC_${abi}}\n")
  endif()
endforeach()
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/launchers.txt CONTENT "${launchers}")

if(TARGET weir_darshan)
  add_executable(inflate inflate.c)
  target_link_libraries(inflate PRIVATE weir_darshan PkgConfig::DEFLATE)
endif()

if(TARGET weir_tune)
  add_executable(calibrate calibrate.c)
  target_link_libraries(calibrate PRIVATE weir_tune)
endif()
