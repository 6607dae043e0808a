add_library(weir_pool_engine STATIC admin.c audit.c clone.c drain.c engine.c histogram.c mirror.c
  names.c placement.c recovery.c rehome.c request.c resync.c snapshot.c spread.c status.c steering.c
  throttle.c
  core/format.c core/layer.c core/map.c core/scheduler.c core/state.c
  store/access.c store/catalog.c store/catalog_load.c store/collector.c store/commit.c store/log.c
  store/margin.c store/merge.c store/refill.c store/replay.c store/space.c store/wear.c
  lend/admission.c lend/slo_monitor.c lend/loan.c lend/trade.c)
target_link_libraries(weir_pool_engine PUBLIC weir_pool_medium PRIVATE PkgConfig::ISAL m)
