weir_add_unit_test(common replace weir_common)
weir_add_unit_test(common text weir_common)
