if(TARGET PkgConfig::CMOCKA)
  foreach(name block_traces public_traces source simulation)
    weir_add_unit_test(pool ${name} weir_pool_sim Threads::Threads)
  endforeach()
  target_compile_definitions(test_public_traces PRIVATE
                             TRACES="${PROJECT_SOURCE_DIR}/../shared/flash/traces")
endif()
weir_add_fuzz_target(pool block_traces weir_pool_sim)

if(WEIR_PYTHON)
  weir_add_python_test(pool.sim test_command.py)
else()
  message(STATUS "Leaving out the tests of weir pool sim's command: install Python 3")
endif()
