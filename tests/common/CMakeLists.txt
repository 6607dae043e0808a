weir_add_unit_test(common text weir_common)
