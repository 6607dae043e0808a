add_library(weir_pool_medium STATIC emulation.c memory.c nand.c)
target_link_libraries(weir_pool_medium PUBLIC weir_sim)
