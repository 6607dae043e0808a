add_library(weir_pool_policy STATIC agents.c allowance.c baselines.c fleetio.c ledger.c model.c
  partnership.c policy.c volume_table.c rule.c ssdkeeper.c residual_ppo.c vacancy.c)
target_link_libraries(weir_pool_policy PUBLIC weir_pool_engine weir_pool_learn m)
