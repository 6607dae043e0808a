add_library(weir_settings STATIC lines.c profile.c settings.c)
target_link_libraries(weir_settings PUBLIC weir_common)
