add_library(weir_pool_train STATIC curriculum.c kinds.c profile.c)
target_link_libraries(weir_pool_train PUBLIC weir_pool_sim Threads::Threads)
