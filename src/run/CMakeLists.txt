# weir doctor needs these in every build.
add_library(weir_programs STATIC capture.c image.c listing.c program.c)
target_link_libraries(weir_programs PUBLIC weir_common)
if(NOT WEIR_RUN)
  return()
endif()

add_library(weir_run STATIC job.c launch.c preload.c)
target_link_libraries(weir_run PUBLIC weir_programs weir_settings)

add_library(weir_loader OBJECT attach.c call_kinds.c late.c loaded.c redirect.c watch.c)
target_link_libraries(weir_loader PUBLIC weir_run ${CMAKE_DL_LIBS})
set_target_properties(weir_loader PROPERTIES C_VISIBILITY_PRESET hidden)
# Its stand-ins read more of the stack than their callers have written, and must stay short.
set_source_files_properties(watch.c PROPERTIES COMPILE_OPTIONS
                            "-fno-sanitize=all;-fno-stack-protector;-fno-var-tracking")

foreach(name late ${WEIR_ABIS})
  string(REPLACE late unknown abi ${name})
  string(TOUPPER ABI_${abi} abi)
  add_library(weir_${name} SHARED assumed.c)
  target_compile_definitions(weir_${name} PRIVATE ASSUMED_ABI=${abi})
  target_link_libraries(weir_${name} PRIVATE weir_loader)
  target_link_options(weir_${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
  # Without a soname, a program that links the library by its path finds it there at run time.
  set_target_properties(weir_${name} PROPERTIES
                        OUTPUT_NAME weir-${name} C_VISIBILITY_PRESET hidden NO_SONAME ON)
endforeach()

add_library(weir_posix MODULE posix.c)
target_link_libraries(weir_posix PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(weir_posix PRIVATE ${PROJECT_SOURCE_DIR}/src)
# It runs before the sanitizers have started.
target_compile_options(weir_posix PRIVATE -fno-sanitize=all)
set_target_properties(weir_posix PROPERTIES OUTPUT_NAME weir-posix C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${WEIR_PRELOAD_DIR})
