if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool kinds weir_pool_train)
  weir_add_unit_test(pool splits weir_pool_train)
endif()

if(WEIR_PYTHON)
  weir_add_python_test(pool.classify test_classify.py)
endif()
weir_add_script_test(pool.training training.sh)
