add_library(weir_chart STATIC chart.c format.c page.c)
target_link_libraries(weir_chart PUBLIC weir_common m)
target_compile_definitions(weir_chart PRIVATE ASSETS="${CMAKE_CURRENT_SOURCE_DIR}/")
set_source_files_properties(page.c PROPERTIES OBJECT_DEPENDS
  "${CMAKE_CURRENT_SOURCE_DIR}/chart.css;${CMAKE_CURRENT_SOURCE_DIR}/page.css;${CMAKE_CURRENT_SOURCE_DIR}/page.js")
