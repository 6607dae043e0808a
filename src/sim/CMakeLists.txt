add_library(weir_sim STATIC crew.c events.c parallel.c)
target_link_libraries(weir_sim PUBLIC weir_common m)
