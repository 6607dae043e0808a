add_library(weir_settings STATIC settings.c)
target_link_libraries(weir_settings PUBLIC weir_common)
