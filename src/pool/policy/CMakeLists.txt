add_library(weir_pool_policy STATIC allowance.c baselines.c policy.c roster.c rule.c)
target_link_libraries(weir_pool_policy PUBLIC weir_pool_engine weir_pool_learn m)
