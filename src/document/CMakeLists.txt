add_library(weir_document STATIC document.c)
target_link_libraries(weir_document PUBLIC weir_common PkgConfig::JANSSON m)
