add_library(weir_common STATIC fail.c option.c scratch.c text.c units.c)
target_link_libraries(weir_common PUBLIC Threads::Threads)
