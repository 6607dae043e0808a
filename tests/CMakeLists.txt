# A test that tests/cmd/harness.sh runs. Further arguments are VARIABLE=value, for the script.
function(weir_add_script_test name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER};${ARGN}")
endfunction()

set(folders "")
if(TARGET PkgConfig::CMOCKA)
  list(APPEND folders common access)
else()
  message(STATUS "Leaving out the unit tests: install cmocka")
endif()
if(WEIR_RUN)
  list(APPEND folders mpiio clients cmd examples)
endif()

foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
