add_library(weir_pool_train STATIC alphas.c course.c curriculum.c episode.c kinds.c profile.c
  splits.c training.c)
target_link_libraries(weir_pool_train PUBLIC weir_pool_sim Threads::Threads)
