if(TARGET PkgConfig::CMOCKA)
  weir_add_unit_test(pool evidence weir_pool_evidence)
  target_compile_definitions(test_evidence PRIVATE MODELS="${PROJECT_SOURCE_DIR}/share/pool")
endif()

if(WEIR_PYTHON)
  weir_add_python_test(pool.evidence_commands test_commands.py)
endif()
