weir_add_fuzz_target(pool orders weir_pool_serve)

foreach(script commands serving access clients damage upkeep snapshots)
  weir_add_script_test(pool.serve_${script} ${script}.sh)
endforeach()
