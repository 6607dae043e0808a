if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool policies weir_pool_sim)
endif()
