if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool kinds weir_pool_train)
  weir_add_unit_test(pool splits weir_pool_train)
endif()
