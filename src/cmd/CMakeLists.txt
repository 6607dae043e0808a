add_library(weir_command STATIC command.c usage.c)
target_compile_definitions(weir_command PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(weir_command PUBLIC weir_common)

add_executable(weir weir.c)
target_link_libraries(weir PRIVATE weir_command)

if(TARGET weir_run)
  add_executable(weir_run_command run.c run_request.c run_settings.c)
  target_link_libraries(weir_run_command PRIVATE weir_command weir_run)
  set_target_properties(weir_run_command PROPERTIES OUTPUT_NAME weir-run)
endif()

if(TARGET weir_logs)
  add_executable(weir_logs_command logs.c logs_request.c)
  target_link_libraries(weir_logs_command PRIVATE weir_command weir_logs)
  set_target_properties(weir_logs_command PROPERTIES OUTPUT_NAME weir-logs)
endif()
