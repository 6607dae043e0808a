include(launch.cmake)

add_library(mpiio_yield MODULE preload/yield.c)
target_link_libraries(mpiio_yield PRIVATE ${CMAKE_DL_LIBS})

add_library(mpiio_open_wrapper MODULE preload/open_wrapper.c)
target_link_libraries(mpiio_open_wrapper PRIVATE ${CMAKE_DL_LIBS})

add_library(mpiio_keep_plugins MODULE preload/keep_plugins.c)

add_library(mpiio_mock_lustre SHARED lustre/mock.c)
target_include_directories(mpiio_mock_lustre PRIVATE .)
target_compile_options(mpiio_mock_lustre PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(mpiio_mock_lustre PRIVATE ${CMAKE_DL_LIBS})

# The first source gives the program its name.
function(mpiio_program source)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program}-${abi} ${source} ${ARGN})
  target_link_libraries(${program}-${abi} PRIVATE mpiio_harness_${abi})
  # Some programs stand in for functions that Weir calls.
  set_target_properties(${program}-${abi} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

# A loader that can be told to overlook calls. It finds the MPI-IO libraries beside itself.
if(TARGET weir_loader)
  add_library(mpiio_blind_loader MODULE buffer/blind_loader.c ../../src/run/assumed.c)
  target_compile_definitions(mpiio_blind_loader PRIVATE ASSUMED_ABI=ABI_UNKNOWN)
  target_link_libraries(mpiio_blind_loader PRIVATE weir_loader)
  target_link_options(mpiio_blind_loader PRIVATE LINKER:--wrap=call_class_in_mpi
                      LINKER:--exclude-libs,ALL)
  set_target_properties(mpiio_blind_loader PROPERTIES OUTPUT_NAME weir-late
                        LIBRARY_OUTPUT_DIRECTORY blind C_VISIBILITY_PRESET hidden)
  foreach(abi IN LISTS WEIR_MPIS)
    add_custom_command(TARGET mpiio_blind_loader POST_BUILD COMMAND ${CMAKE_COMMAND} -E
                       create_symlink $<TARGET_FILE:weir_mpiio_${abi}> blind/libweir-io-${abi}.so)
  endforeach()
endif()

function(mpiio_test name program ranks)
  cmake_parse_arguments(PARSE_ARGV 3 test ON_DISK_ONLY "" CASES)
  set(test mpiio.${abi}.${name} ${abi} RANKS ${ranks} ${test_UNPARSED_ARGUMENTS}
      COMMAND $<TARGET_FILE:${program}-${abi}> ${test_CASES})
  mpi_test(${test})
  if(NOT test_ON_DISK_ONLY)
    mpi_test_in_memory(${test})
  endif()
endfunction()

function(mpiio_suite source ranks)
  get_filename_component(program ${source} NAME_WE)
  mpiio_program(${source})
  mpiio_test(${program} ${program} ${ranks} ${ARGN})
endfunction()

foreach(abi IN LISTS WEIR_MPIS)
  add_library(mpiio_harness_${abi} STATIC harness/bytes.c harness/calls.c harness/check.c
              harness/files.c harness/harness.c harness/report.c harness/setups.c)
  target_include_directories(mpiio_harness_${abi} PUBLIC . ..)
  target_link_libraries(mpiio_harness_${abi} PUBLIC mpi::${abi} Threads::Threads ${CMAKE_DL_LIBS})

  mpiio_suite(api/calls.c 3)
  mpiio_suite(api/consistency.c 3)
  mpiio_suite(api/datareps.c 2)
  mpiio_suite(api/errors.c 2)
  mpiio_test(fatal errors 1 ON_DISK_ONLY CASES a_fatal_handler_ends_the_job)
  set_tests_properties(mpiio.${abi}.fatal PROPERTIES PASS_REGULAR_EXPRESSION "weir: .*a seek by -1"
                       FAIL_REGULAR_EXPRESSION "after the error;is false;Sanitizer;deadline")
  mpiio_suite(api/external32.c 2)
  mpiio_suite(api/files.c 3)
  mpiio_suite(api/handles.c 2 ON_DISK_ONLY)
  mpiio_suite(api/hints.c 3
              ENVIRONMENT ROMIO_HINTS=${CMAKE_CURRENT_SOURCE_DIR}/api/site.hints WEIR_GPU=disable)
  mpiio_suite(api/host.c 2 ENVIRONMENT WEIR_DISABLE=*.host)
  mpiio_suite(api/large.c 2)
  mpiio_suite(api/methods.c 3)
  mpiio_suite(api/nonblocking.c 2)
  mpiio_test(background nonblocking 2 ENVIRONMENT WEIR_BACKGROUND=true)
  mpiio_test(background_single nonblocking 2 ENVIRONMENT WEIR_BACKGROUND=true TEST_ONE_THREAD=1)
  mpiio_suite(api/pitfalls.c 2)
  mpiio_suite(api/pointers.c 4)
  mpiio_suite(api/views.c 2)
  mpiio_program(api/sessions.c)
  mpiio_test(sessions sessions 2 ON_DISK_ONLY OPTIONS --require)

  mpiio_program(buffer/causality.c buffer/edges.c)
  mpiio_test(causality causality 3 ON_DISK_ONLY)
  if(TARGET mpiio_blind_loader AND abi STREQUAL mpich AND NOT WEIR_SANITIZE)
    mpi_test(mpiio.${abi}.causality_blind ${abi} RANKS 3
             WRAPPER ${CMAKE_CURRENT_SOURCE_DIR}/buffer/blind.sh
             COMMAND env LD_PRELOAD=$<TARGET_FILE:mpiio_yield>:$<TARGET_FILE:mpiio_blind_loader>
                     $<TARGET_FILE:causality-${abi}> with_buffering_forced/auto/local)
  endif()
  mpiio_program(buffer/classified.c ../../src/run/call_kinds.c ../../src/run/redirect.c)
  add_test(NAME mpiio.${abi}.classified COMMAND classified-${abi})
  # Open MPI takes two seconds to end each job that fails.
  if(abi STREQUAL mpich)
    add_executable(endings-${abi} buffer/endings.c)
    target_link_libraries(endings-${abi} PRIVATE mpi::${abi})
    mpiio_test(endings endings 1 ON_DISK_ONLY ENVIRONMENT WEIR_BUFFER=on
               WRAPPER ${CMAKE_CURRENT_SOURCE_DIR}/buffer/endings.sh)
  endif()
  foreach(suite holding meetings overlap)
    mpiio_program(buffer/${suite}.c buffer/edges.c buffer/unwatched.c)
    target_compile_options(${suite}-${abi} PRIVATE -U_FORTIFY_SOURCE)
  endforeach()
  mpiio_test(holding holding 2 ON_DISK_ONLY PRELOAD mpiio_open_wrapper)
  mpiio_test(meetings meetings 3 ON_DISK_ONLY)
  mpiio_test(overlap overlap 2 ON_DISK_ONLY)

  mpiio_suite(faults/full_disk.c 2 WRAPPER ${CMAKE_CURRENT_SOURCE_DIR}/faults/on-small-disk.sh
              ENVIRONMENT WEIR_MEM_BUDGET=1M WEIR_MEM_WRITEBACK=never)
  mpiio_suite(faults/mounts.c 3 ON_DISK_ONLY)
  target_compile_options(mounts-${abi} PRIVATE -U_FORTIFY_SOURCE)
  mpiio_suite(faults/no_io_uring.c 2)
  mpiio_suite(faults/one_rank.c 3)
  mpiio_suite(faults/truncation.c 1 ON_DISK_ONLY)

  mpiio_suite(safety/bulk.c 3)
  mpiio_suite(safety/crowded.c 8)
  mpiio_suite(safety/frugality.c 4 ON_DISK_ONLY)
  mpiio_program(safety/trial.c)
  target_compile_options(trial-${abi} PRIVATE -U_FORTIFY_SOURCE)
  target_compile_options(frugality-${abi} PRIVATE -U_FORTIFY_SOURCE)
  foreach(case sound local_locks stale_reads)
    mpiio_test(trial_${case} trial 3 ON_DISK_ONLY CASES ${case})
  endforeach()
  mpiio_suite(safety/gpu.c 2 ENVIRONMENT WEIR_GPU=enable)
  mpiio_test(gpu_aware gpu 2 ENVIRONMENT TEST_GPU_AWARE=1 CASES */auto/*)
  mpiio_suite(safety/interleaving.c 3)
  mpiio_suite(safety/locked.c 3 ON_DISK_ONLY)
  mpiio_suite(safety/many_files.c 4 ON_DISK_ONLY)
  mpiio_test(many_files_threaded many_files 2 ON_DISK_ONLY ENVIRONMENT TEST_THREADS=1)
  mpiio_suite(safety/memory.c 2 ENVIRONMENT WEIR_MEM_WRITEBACK=never)
  set_property(TEST mpiio.${abi}.memory APPEND PROPERTY LABELS huge_types)
  mpiio_suite(safety/sharing.c 3 ON_DISK_ONLY)
  mpiio_suite(safety/threads.c 2)

  mpiio_suite(lustre/lustre.c 4 PRELOAD mpiio_mock_lustre)
  target_link_libraries(lustre-${abi} PRIVATE mpiio_mock_lustre)

  mpiio_suite(lustre/requests.c 4 ON_DISK_ONLY PRELOAD mpiio_mock_lustre)
  target_link_libraries(requests-${abi} PRIVATE mpiio_mock_lustre)

  mpiio_program(random/random.c random/request.c random/types.c)
  mpiio_test(random random 8)
  # MPICH counts the datatypes that nobody freed.
  set_tests_properties(mpiio.${abi}.random PROPERTIES FAIL_REGULAR_EXPRESSION "leaked handle")
endforeach()
