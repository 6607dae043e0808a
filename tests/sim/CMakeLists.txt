weir_add_unit_test(sim parallel_for weir_sim)
