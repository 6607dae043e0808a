weir_add_script_test(layers layers.sh)
