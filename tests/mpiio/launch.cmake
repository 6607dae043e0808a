# How the tests of this folder, ../clients and ../cephfs start an MPI program under Weir.

set(MPI_TEST_DIR ${CMAKE_CURRENT_LIST_DIR})

# One host, more ranks than cores, perhaps as root, and nothing but shared memory and loopback.
set(MPI_TEST_ENVIRONMENT_mpich
    UCX_TLS=self,sm UCX_LOG_LEVEL=error FI_PROVIDER=shm HYDRA_LAUNCHER=fork)
set(MPI_TEST_OPTIONS_mpich -hosts 127.0.0.1 -localhost 127.0.0.1)
set(MPI_TEST_ENVIRONMENT_openmpi
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx OMPI_MCA_oob_tcp_if_include=lo)
set(MPI_TEST_OPTIONS_openmpi --bind-to none)

if(WEIR_SANITIZE)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE MPI_TEST_ASAN OUTPUT_STRIP_TRAILING_WHITESPACE)
  # A suppression matches any frame, so keep only the frame that called the allocator.
  # To name that frame, each rank reads all debug information, even though the leak is suppressed.
  set(MPI_TEST_SANITIZER_ENVIRONMENT TEST_SANITIZED=1
      ASAN_OPTIONS=malloc_context_size=2:symbolize=$<BOOL:${WEIR_SYMBOLIZE}>
      LSAN_OPTIONS=suppressions=${MPI_TEST_DIR}/host-leaks.supp:print_suppressions=0)
endif()

# mpi_test(NAME ABI RANKS n COMMAND program argument... [WRAPPER command...] [OPTIONS of weir run]
#          [ENVIRONMENT variable=value...] [PRELOAD target...] [RANK_WRAPPER command...]
#          [ONLY_IN_FULL])
# WRAPPER runs mpiexec, and RANK_WRAPPER each rank. The last leaves it to `ctest -C full`.
function(mpi_test name abi)
  cmake_parse_arguments(PARSE_ARGV 2 test ONLY_IN_FULL RANKS
                        "COMMAND;WRAPPER;RANK_WRAPPER;OPTIONS;ENVIRONMENT;PRELOAD")
  if(NOT WEIR_MPIEXEC_${abi})
    mpi_test_skipped(${name} "${abi} has no mpiexec")
    return()
  endif()

  list(APPEND test_PRELOAD mpiio_yield)
  if(WEIR_SANITIZE)
    list(APPEND test_PRELOAD mpiio_keep_plugins)
  endif()
  list(TRANSFORM test_PRELOAD REPLACE ".+" "$<TARGET_FILE:\\0>")
  string(JOIN : preload ${MPI_TEST_ASAN} ${test_PRELOAD})
  if(test_ONLY_IN_FULL)
    set(configurations CONFIGURATIONS full)
  endif()
  add_test(NAME ${name} ${configurations} COMMAND ${test_WRAPPER}
           ${WEIR_MPIEXEC_${abi}} ${MPI_TEST_OPTIONS_${abi}} -n ${test_RANKS} ${test_RANK_WRAPPER}
           env LD_PRELOAD=${preload} ${MPI_TEST_SANITIZER_ENVIRONMENT} ${test_ENVIRONMENT}
           ${WEIR_BIN_DIR}/weir run ${test_OPTIONS} -- ${test_COMMAND})
  # Open MPI 4 fails to start if another mpiexec removes their common folder at that moment.
  string(MD5 id ${PROJECT_BINARY_DIR}/${name})
  string(SUBSTRING ${id} 0 12 id)
  set(environment ${MPI_TEST_ENVIRONMENT_${abi}} OMPI_MCA_orte_top_session_dir=/tmp/ompi.${id})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}"
                       SKIP_RETURN_CODE 77 TIMEOUT 280 LABELS ${abi})
endfunction()

set(MEM_SLOW_TESTS bulk crowded gpu gpu_aware interleaving large memory random threads)

# The same test on mem: names: on one node, and with each two ranks as a node (or each one of two).
# To save time, a slow test takes several nodes under MPICH and one under Open MPI.
# `ctest -C full` has the rest.
function(mpi_test_in_memory name abi)
  cmake_parse_arguments(PARSE_ARGV 2 test "" RANKS "")
  string(REGEX REPLACE ".*\\." "" short ${name})
  list(LENGTH WEIR_MPIS mpi_count)
  set(on_one ${name}.mem ${abi} WRAPPER ${MPI_TEST_DIR}/in-memory.sh ${ARGN})
  set(on_several ${name}.mem_nodes ${abi} WRAPPER ${MPI_TEST_DIR}/in-memory.sh ${ARGN})

  if(mpi_count GREATER 1 AND short IN_LIST MEM_SLOW_TESTS)
    if(abi STREQUAL mpich)
      list(APPEND on_one ONLY_IN_FULL)
    else()
      list(APPEND on_several ONLY_IN_FULL)
    endif()
  endif()
  mpi_test(${on_one})
  if(test_RANKS GREATER 1)
    math(EXPR per_node "1 + ${test_RANKS} / 3 - ${test_RANKS} / 6")
    mpi_test(${on_several} ENVIRONMENT WEIR_RANKS_PER_NODE=${per_node})
  endif()
endfunction()

function(mpi_test_skipped name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${reason}' && exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
