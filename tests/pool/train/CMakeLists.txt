if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool kinds weir_pool_train)
  weir_add_unit_test(pool splits weir_pool_train)
endif()

if(WEIR_PYTHON)
  add_test(NAME pool.classify COMMAND ${WEIR_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_classify.py)
  set_tests_properties(pool.classify PROPERTIES TIMEOUT 60 ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR})
endif()
