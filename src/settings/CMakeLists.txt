add_library(weir_settings STATIC cray.c lines.c memory_wish.c profile.c settings.c)
target_link_libraries(weir_settings PUBLIC weir_common)
