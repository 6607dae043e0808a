add_library(weir_pool_learn STATIC clusters.c network.c ppo.c)
target_link_libraries(weir_pool_learn PUBLIC weir_sim weir_document)
set_source_files_properties(network.c PROPERTIES COMPILE_OPTIONS -O3)
