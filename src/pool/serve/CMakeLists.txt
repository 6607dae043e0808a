add_library(weir_pool_serve STATIC access.c admin.c check.c completion.c control.c launch.c listener.c metrics.c
            order.c quota.c report.c server.c)
target_link_libraries(weir_pool_serve PUBLIC weir_pool_live weir_document)

if(NBDKIT_FOUND)
  add_library(weir_pool_plugin MODULE plugin.c)
  target_include_directories(weir_pool_plugin PRIVATE ${NBDKIT_INCLUDE_DIRS})
  target_link_libraries(weir_pool_plugin PRIVATE weir_pool_serve)
  # nbdkit loads plugins into its global name space.
  target_link_options(weir_pool_plugin PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(weir_pool_plugin PROPERTIES PREFIX "" OUTPUT_NAME nbdkit-weir-plugin)
endif()
