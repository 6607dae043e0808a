include(../mpiio/launch.cmake)

if(NOT DEFINED WEIR_PYTHONS)
  set(WEIR_PYTHONS python3 /usr/bin/python3)
endif()
set(ranks 3)
math(EXPR grid_bytes "240 * 240 * 4")
math(EXPR list_bytes "50000 * ${ranks} * 4")

# `bytes` is an expression for how much the client writes, and reads back. The global property
# CLIENT_<abi>_<name> lets ../cephfs run the same client.
function(client_test name bytes)
  math(EXPR bytes ${bytes})
  set(arguments RANKS ${ranks} OPTIONS --stats --json ${ARGN}
      WRAPPER ${CMAKE_CURRENT_SOURCE_DIR}/through-weir.sh ${bytes})
  set_property(GLOBAL PROPERTY CLIENT_${abi}_${name} ${arguments})
  set(test clients.${abi}.${name} ${abi} ${arguments})
  mpi_test(${test})
  if(NOT name MATCHES _cluster$)
    mpi_test_in_memory(${test})
  endif()
endfunction()

function(library_client library bytes)
  if(NOT TARGET ${library}::${abi})
    mpi_test_skipped(clients.${abi}.${library} "no parallel ${library} for ${abi}")
    return()
  endif()
  add_executable(${library}-${abi} ${library}.c grid.c)
  target_link_libraries(${library}-${abi} PRIVATE ${library}::${abi})
  set(command COMMAND $<TARGET_FILE:${library}-${abi}>)
  client_test(${library} ${bytes} ${command})
  client_test(${library}_cluster ${bytes} ${command}
              ENVIRONMENT WEIR_FS=network WEIR_RANKS_PER_NODE=2)
endfunction()

# Each MPI has its own wrapper and modules, so CMake's one Fortran compiler cannot serve.
function(fortran_client binding)
  set(name fortran_${binding})
  if(NOT fortran_works)
    mpi_test_skipped(clients.${abi}.${name} "no Fortran compiler for ${abi}")
    return()
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}-${abi})
  if(NOT binding STREQUAL mpif_h)
    file(WRITE ${folder}/probe.f90 "use ${binding}\nend\n")
    execute_process(COMMAND ${WEIR_MPIFORT_${abi}} -fsyntax-only ${folder}/probe.f90
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
      mpi_test_skipped(clients.${abi}.${name} "no module ${binding} for this compiler")
      return()
    endif()
  endif()
  string(TOUPPER USE_${binding} macro)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/program DEPENDS fortran.F90 WORKING_DIRECTORY ${folder}
    COMMAND ${WEIR_MPIFORT_${abi}} -D${macro} -DABI_${abi} -o program
            ${CMAKE_CURRENT_SOURCE_DIR}/fortran.F90)
  add_custom_target(${name}-${abi}-program ALL DEPENDS ${folder}/program)
  client_test(${name} ${list_bytes} COMMAND ${folder}/program)
endfunction()

# Sets `python` to an interpreter that passes `probe` and whose mpi4py is built for this MPI.
function(find_python probe)
  set(script "import mpi4py\nmpi4py.rc.initialize = False\nfrom mpi4py import MPI\n${probe}
assert (MPI.get_vendor()[0] == 'Open MPI') == ('${abi}' == 'openmpi')")
  set(python "" PARENT_SCOPE)
  foreach(candidate IN LISTS WEIR_PYTHONS)
    # Outside mpiexec, Debian's h5py would choose its serial build.
    execute_process(COMMAND env H5PY_ALWAYS_USE_MPI=1 ${candidate} -c "${script}"
                    RESULT_VARIABLE failed TIMEOUT 60 OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(python ${candidate} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

function(python_client module bytes probe)
  find_python("${probe}")
  if(python)
    client_test(${module} ${bytes} ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
                COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/with_${module}.py)
  else()
    mpi_test_skipped(clients.${abi}.${module} "no parallel ${module} for ${abi}")
  endif()
endfunction()

foreach(abi IN LISTS WEIR_MPIS)
  library_client(hdf5 4*${grid_bytes})
  library_client(pnetcdf 3*${grid_bytes})

  execute_process(COMMAND ${WEIR_MPIFORT_${abi}} --version RESULT_VARIABLE status
                  OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 fortran_works)
  foreach(binding mpif_h mpi mpi_f08)
    fortran_client(${binding})
  endforeach()

  python_client(mpi4py ${list_bytes} "")
  python_client(h5py 2*${grid_bytes} "import h5py\nassert h5py.get_config().mpi")
endforeach()
