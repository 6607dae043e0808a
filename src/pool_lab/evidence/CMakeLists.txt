add_library(weir_pool_evidence STATIC
  scenario_builder.c cold_start.c evaluation.c experiments.c figures.c page.c parity.c report.c
  rivals.c runs.c series.c study.c suite.c trial.c)
target_link_libraries(weir_pool_evidence PUBLIC weir_pool_train)
