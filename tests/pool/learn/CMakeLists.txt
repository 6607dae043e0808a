if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool ppo weir_pool_learn)
endif()
