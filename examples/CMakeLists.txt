add_executable(example_access access.c)
target_link_libraries(example_access PRIVATE weir_access)
set_target_properties(example_access PROPERTIES OUTPUT_NAME access)

# What `make run` needs, so that it does not wait for the tests to compile.
add_custom_target(demo_programs)

foreach(abi IN LISTS WEIR_MPIS)
  foreach(program producer consumer)
    add_executable(${program}-${abi} ${program}.c)
    target_link_libraries(${program}-${abi} PRIVATE mpi::${abi})
  endforeach()
  if(TARGET hdf5::${abi})
    add_executable(checkpoint-${abi} checkpoint.c)
    target_link_libraries(checkpoint-${abi} PRIVATE hdf5::${abi})
    add_dependencies(demo_programs checkpoint-${abi} weir weir_run_command weir_late weir_posix
                     weir_${abi} weir_mpiio_${abi})
  endif()
endforeach()
