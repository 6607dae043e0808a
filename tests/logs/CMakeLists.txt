if(NOT WEIR_PYTHON)
  message(STATUS "Leaving out the tests of weir logs: install Python 3")
  return()
endif()

add_library(no_locks MODULE no_locks.c)
add_executable(keep_columns keep_columns.c)
target_link_libraries(keep_columns PRIVATE weir_logs)
set(launchers "")
foreach(abi IN LISTS WEIR_MPIS)
  string(APPEND launchers " ${WEIR_MPIEXEC_${abi}}")
endforeach()

foreach(name readers collect behaviours answers diagnosis jobs advise compare formats report browser
             usage public verdicts)
  weir_add_python_test(logs.${name} test_${name}.py WEIR=${WEIR_BIN_DIR}/weir
                       NO_LOCKS=$<TARGET_FILE:no_locks> "LAUNCHERS=${launchers}")
endforeach()
set_property(TEST logs.formats APPEND PROPERTY ENVIRONMENT KEEP_COLUMNS=$<TARGET_FILE:keep_columns>)

weir_add_fuzz_target(logs readers weir_logs)
add_test(NAME logs.seeds COMMAND ${WEIR_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/forge.py seeds)
set_tests_properties(logs.seeds PROPERTIES FIXTURES_SETUP log_seeds)
if(NOT WEIR_LIBFUZZER)
  set_tests_properties(logs.fuzz_readers PROPERTIES FIXTURES_REQUIRED log_seeds
                       ENVIRONMENT FUZZ_SEEDS=seeds)
endif()
