add_library(weir_common STATIC fail.c option.c text.c units.c)
