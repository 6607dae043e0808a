# weir doctor needs these in every build.
add_library(weir_programs STATIC capture.c image.c listing.c program.c)
target_link_libraries(weir_programs PUBLIC weir_common)
if(NOT WEIR_RUN)
  return()
endif()

add_library(weir_run STATIC job.c launch.c preload.c)
target_link_libraries(weir_run PUBLIC weir_programs weir_settings)

add_library(weir_late SHARED late.c loaded.c)
target_link_libraries(weir_late PRIVATE weir_run ${CMAKE_DL_LIBS})
target_link_options(weir_late PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(weir_late PROPERTIES OUTPUT_NAME weir-late C_VISIBILITY_PRESET hidden)
