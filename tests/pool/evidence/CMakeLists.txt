if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool evidence weir_pool_evidence)
  target_compile_definitions(test_evidence PRIVATE MODELS="${PROJECT_SOURCE_DIR}/share/pool")
endif()

find_program(WEIR_PYTHON python3)
if(WEIR_PYTHON)
  add_test(NAME pool.evidence_commands
           COMMAND ${WEIR_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_commands.py)
  set_tests_properties(pool.evidence_commands PROPERTIES
                       TIMEOUT 300 ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR})
endif()
