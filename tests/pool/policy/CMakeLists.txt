if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool policies weir_pool_sim)
  weir_add_unit_test(pool agents weir_pool_policy)
endif()
