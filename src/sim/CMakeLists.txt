add_library(weir_sim STATIC parallel_for.c events.c parallel.c)
target_link_libraries(weir_sim PUBLIC weir_common m)
