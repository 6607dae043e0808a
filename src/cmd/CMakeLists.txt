add_library(weir_command STATIC command.c grammar.c usage.c)
target_compile_definitions(weir_command PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(weir_command PUBLIC weir_common)

add_executable(weir weir.c)
target_link_libraries(weir PRIVATE weir_command)

if(TARGET weir_run)
  add_executable(weir_run_command run/main.c run/profile.c run/request.c run/settings.c)
  target_link_libraries(weir_run_command PRIVATE weir_command weir_run)
  set_target_properties(weir_run_command PROPERTIES OUTPUT_NAME weir-run)
endif()

if(TARGET weir_mem)
  add_executable(weir_mem_command mem.c)
  target_link_libraries(weir_mem_command PRIVATE weir_command weir_mem_admin weir_run)
  set_target_properties(weir_mem_command PROPERTIES OUTPUT_NAME weir-mem)
endif()

if(TARGET weir_logs)
  add_executable(weir_logs_command logs/main.c logs/loop.c logs/request.c)
  target_link_libraries(weir_logs_command PRIVATE weir_command weir_logs)
  set_target_properties(weir_logs_command PROPERTIES OUTPUT_NAME weir-logs)
endif()

if(TARGET weir_tune)
  add_library(weir_tune_request STATIC tune/request.c)
  target_link_libraries(weir_tune_request PUBLIC weir_command weir_tune)
  add_executable(weir_tune_command tune/main.c tune/config_file.c tune/control.c)
  target_link_libraries(weir_tune_command PRIVATE weir_tune_request)
  set_target_properties(weir_tune_command PROPERTIES OUTPUT_NAME weir-tune)
endif()

if(TARGET weir_train)
  add_executable(weir_train_command tune/train.c)
  target_link_libraries(weir_train_command PRIVATE weir_tune_request weir_train)
  set_target_properties(weir_train_command PROPERTIES OUTPUT_NAME weir-tune-train)
endif()

if(WEIR_POOL_FOUND)
  add_executable(weir_pool_command pool/main.c pool/request.c pool/sim.c pool/table.c pool/views.c)
  target_link_libraries(weir_pool_command PRIVATE weir_command weir_pool_serve weir_pool_sim)
  set_target_properties(weir_pool_command PROPERTIES OUTPUT_NAME weir-pool)

  add_executable(weir_pool_lab_command pool_lab/main.c pool_lab/classify.c pool_lab/evidence.c
                                       pool_lab/train.c pool/table.c)
  target_link_libraries(weir_pool_lab_command PRIVATE weir_command weir_pool_evidence weir_pool_serve)
  set_target_properties(weir_pool_lab_command PROPERTIES OUTPUT_NAME weir-pool-lab)
endif()

add_executable(weir_doctor_command doctor.c)
target_link_libraries(weir_doctor_command PRIVATE weir_command weir_doctor)
set_target_properties(weir_doctor_command PROPERTIES OUTPUT_NAME weir-doctor)
