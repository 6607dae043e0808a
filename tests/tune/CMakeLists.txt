if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(tune verdicts weir_tune)
  weir_add_unit_test(tune tuner weir_tune)
  weir_add_unit_test(tune score weir_tune)
  target_compile_definitions(test_tuner PRIVATE MODEL="${PROJECT_SOURCE_DIR}/share/tune/model.json")
endif()
weir_add_fuzz_target(tune parsers weir_tune)

if(NOT WEIR_PYTHON)
  message(STATUS "Leaving out the tests of weir tune's commands: install Python 3")
  return()
endif()

add_executable(replay replay.c)
target_link_libraries(replay PRIVATE weir_tune)

foreach(name daemon learn sim usage public)
  weir_add_python_test(tune.${name} test_${name}.py PYTHONPATH=${PROJECT_SOURCE_DIR}/bench)
endforeach()
