# Suites of ../mpiio and clients of ../clients, with their ranks on different clients of CephFS.
include(../mpiio/launch.cmake)

set(bed ${CMAKE_CURRENT_BINARY_DIR}/bed)
set(bed_script ${CMAKE_CURRENT_SOURCE_DIR}/bed.sh)

add_test(NAME cephfs.start COMMAND ${bed_script} start ${bed} 3)
add_test(NAME cephfs.stop COMMAND ${bed_script} stop ${bed})
add_test(NAME cephfs.lifecycle COMMAND ${bed_script} lifecycle)
set_tests_properties(cephfs.start PROPERTIES FIXTURES_SETUP cephfs)
set_tests_properties(cephfs.stop PROPERTIES FIXTURES_CLEANUP cephfs)
set_tests_properties(cephfs.start cephfs.stop cephfs.lifecycle PROPERTIES SKIP_RETURN_CODE 77)

# Further arguments are those of mpi_test. To save time, each kind of mount takes one MPI, if both
# can run the test: `cached_abi` or the other. Sanitizers take only the cached kind.
# `ctest -C full` has the rest.
function(cephfs_test name abis cached_abi per_node)
  list(LENGTH abis abi_count)
  foreach(kind cached uncached)
    set(test cephfs.${kind}.${abi}.${name})
    string(COMPARE EQUAL ${kind} cached is_cached)
    string(COMPARE EQUAL ${abi} ${cached_abi} is_for_cached)
    set(when "")
    if((abi_count GREATER 1 AND NOT is_cached EQUAL is_for_cached) OR
       (WEIR_SANITIZE AND NOT is_cached))
      set(when ONLY_IN_FULL)
    endif()
    mpi_test(${test} ${abi} ${when} WRAPPER ${bed_script} run ${bed} ${kind}
             RANK_WRAPPER ${PROJECT_SOURCE_DIR}/scripts/cephfs.sh rank ${bed} ${kind} ${per_node}
             ENVIRONMENT WEIR_RANKS_PER_NODE=${per_node} ${ARGN})
    set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED cephfs)
  endforeach()
endfunction()

# Further arguments are CASE/METHOD globs, and ONLY_IN_FULL. The site called local is the one
# without hints, so the nodes that Weir sees are the real ones.
function(cephfs_suite name program cached_abi ranks per_node)
  set(cases ${ARGN})
  list(TRANSFORM cases REPLACE ".+/.+" "\\0/local")
  cephfs_test(${name} "${WEIR_MPIS}" ${cached_abi} ${per_node} RANKS ${ranks}
              ENVIRONMENT TEST_SLOW_CALLS=1
              COMMAND $<TARGET_FILE:${program}-${abi}> ${cases})
endfunction()

function(cephfs_client name cached_abi per_node)
  set(abis "")
  foreach(candidate IN LISTS WEIR_MPIS)
    get_property(is_built GLOBAL PROPERTY CLIENT_${candidate}_${name} SET)
    if(is_built)
      list(APPEND abis ${candidate})
    endif()
  endforeach()
  if(abi IN_LIST abis)
    get_property(arguments GLOBAL PROPERTY CLIENT_${abi}_${name})
    cephfs_test(${name} "${abis}" ${cached_abi} ${per_node} ${arguments})
  elseif(NOT abis)
    mpi_test_skipped(cephfs.cached.${abi}.${name} "no ${name} for ${abi}")
    mpi_test_skipped(cephfs.uncached.${abi}.${name} "no ${name} for ${abi}")
  endif()
endfunction()

# The stock MPI-IO is no judge on the cached kind of mount, where it can read stale pages.
function(cephfs_habits)
  set(test cephfs.uncached.${abi}.habits)
  if(WEIR_SANITIZE OR (abi STREQUAL mpich AND openmpi IN_LIST WEIR_MPIS))
    set(when CONFIGURATIONS full)
  endif()
  string(JOIN " " options ${MPI_TEST_OPTIONS_${abi}})
  add_test(NAME ${test} ${when} COMMAND ${bed_script} run ${bed} uncached env
           BUILD_DIR=${PROJECT_BINARY_DIR} ABI=${abi} "MPIEXEC=${WEIR_MPIEXEC_${abi}} ${options}"
           "RANK_WRAPPER=${PROJECT_SOURCE_DIR}/scripts/cephfs.sh rank ${bed} uncached 1"
           ${MPI_TEST_ENVIRONMENT_${abi}} ${CMAKE_CURRENT_SOURCE_DIR}/../mem/habits.sh)
  set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED cephfs SKIP_RETURN_CODE 77)
endfunction()

foreach(abi IN LISTS WEIR_MPIS)
  cephfs_suite(causality causality mpich 3 2 */auto)
  cephfs_suite(holding holding openmpi 2 1 a_burst*/auto a_lone*/auto)
  cephfs_suite(consistency consistency mpich 3 1 */auto */sieve */aggregate)
  cephfs_suite(interleaving interleaving openmpi 3 1 */auto */sieve */aggregate)
  cephfs_suite(pointers pointers mpich 4 2 */auto ONLY_IN_FULL)
  cephfs_suite(sharing sharing openmpi 3 1 */auto */sieve */direct */aggregate a_posix_writer*/*)

  cephfs_habits()

  cephfs_client(hdf5 mpich 1)
  cephfs_client(pnetcdf openmpi 1)
  cephfs_client(h5py openmpi 2)
  cephfs_client(mpi4py openmpi 1)
  cephfs_client(fortran_mpif_h mpich 1)
  cephfs_client(fortran_mpi openmpi 2)
  cephfs_client(fortran_mpi_f08 mpich 2)
endforeach()
