# test_NAME.py, on unittest. Further arguments are VARIABLE=value, for the script.
function(weir_add_logs_test name)
  add_test(NAME logs.${name} COMMAND ${WEIR_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(logs.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    ENVIRONMENT "WEIR=${WEIR_BIN_DIR}/weir;${ARGN}")
endfunction()

find_program(WEIR_PYTHON python3)
if(NOT WEIR_PYTHON)
  message(STATUS "Leaving out the tests of weir logs: install Python 3")
  return()
endif()
foreach(name public)
  weir_add_logs_test(${name})
endforeach()
