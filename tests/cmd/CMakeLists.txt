foreach(script usage settings exec detect preload late)
  weir_add_script_test(cmd.${script} ${script}.sh)
endforeach()

weir_add_fuzz_target(cmd launcher weir_run)

# The scripts compile these in many variants. Here they get the warnings and the analysers.
add_library(launcher_stubs OBJECT caller.c stub.c)

add_executable(host host.c)
target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
foreach(abi IN LISTS WEIR_MPIS)
  add_executable(writer-${abi} writer.c)
  add_executable(bystander-${abi} bystander.c)
  target_link_libraries(bystander-${abi} PRIVATE mpi::${abi} ${CMAKE_DL_LIBS})
  add_library(writer_module_${abi} MODULE writer.c)
  set_target_properties(writer_module_${abi} PROPERTIES OUTPUT_NAME writer-${abi})
  target_link_libraries(writer-${abi} PRIVATE mpi::${abi})
  target_link_libraries(writer_module_${abi} PRIVATE mpi::${abi})
  weir_add_script_test(cmd.${abi} mpi.sh
                       ABI=${abi} MPICC=${WEIR_MPICC_${abi}} MPIEXEC=${WEIR_MPIEXEC_${abi}})
  weir_add_script_test(cmd.profile.${abi} profile.sh ABI=${abi} MPIEXEC=${WEIR_MPIEXEC_${abi}})
  weir_add_script_test(cmd.harmless.${abi} harmless.sh PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}
                       ABI=${abi} MPICC=${WEIR_MPICC_${abi}} MPIEXEC=${WEIR_MPIEXEC_${abi}})
  set_tests_properties(cmd.${abi} cmd.profile.${abi} PROPERTIES PROCESSORS 2)
endforeach()
