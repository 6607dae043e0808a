add_library(layout_model STATIC model.c)
target_include_directories(layout_model PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(layout_model PUBLIC weir_access PkgConfig::CMOCKA)

foreach(name copy layout repack file range_lock lustre filesystem store plan schedule scale
             write_log interruption)
  weir_add_unit_test(access ${name} layout_model)
endforeach()
target_link_options(test_interruption PRIVATE LINKER:--wrap=pthread_mutex_lock
                    LINKER:--wrap=pthread_mutex_trylock)
weir_add_fuzz_target(access lustre weir_access)
