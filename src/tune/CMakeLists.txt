add_library(weir_tune STATIC
  budget.c claim.c config.c period.c period_json.c samples.c samples_load.c setting_json.c target.c tuner.c workload.c
  client/apply.c client/bounds.c client/files.c client/knob.c client/listing.c client/node.c client/probe.c
  client/reading.c client/traffic.c
  daemon/daemon.c daemon/jobs.c daemon/log.c daemon/metrics.c daemon/state.c daemon/status.c
  learn/collect.c learn/collect_simulated.c learn/score.c
  policy/congestion.c policy/contrast.c policy/dial.c policy/features.c policy/trial.c
  policy/model.c policy/recorder.c policy/sampler.c policy/situation.c policy/steering.c policy/measurement.c
  report/experiment.c report/gain.c report/log_reader.c report/report.c report/report_page.c
  simulated/application.c simulated/drawn.c simulated/cluster.c simulated/compare.c simulated/mount.c simulated/osc.c
  simulated/page.c simulated/results.c simulated/scenario.c simulated/server.c)
target_link_libraries(weir_tune PUBLIC weir_chart weir_sim weir_document PRIVATE ZLIB::ZLIB)

if(WEIR_XGBOOST_FOUND)
  add_library(weir_train STATIC learn/boost.c learn/train.c)
  target_include_directories(weir_train SYSTEM PRIVATE ${WEIR_XGBOOST_INCLUDE})
  target_link_libraries(weir_train PUBLIC weir_tune ${WEIR_XGBOOST_LIBRARY})
endif()
