add_library(weir_pool_sim STATIC
  ageing.c client.c comparison.c formats.c json.c outcome.c page.c presets.c scenario.c simulation.c
  source.c tables.c tenant.c trace.c)
target_link_libraries(weir_pool_sim PUBLIC weir_pool_engine weir_pool_policy weir_sim weir_chart
                                           weir_document PkgConfig::ZLIB)
