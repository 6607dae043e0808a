weir_add_unit_test(sim crew weir_sim)
