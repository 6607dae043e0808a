set(sources
    api.c dispatch.c file.c size.c transfer.c
    fs/filesystem.c fs/learned.c fs/lockahead.c fs/lustre.c fs/lustre_create.c fs/mark_timer.c
    fs/names.c fs/range_lock.c fs/writers.c
    layout/cluster.c layout/copy.c layout/coverage.c layout/copy_portable.c layout/lanes.c layout/layout.c
    layout/list.c layout/pack.c layout/packed_extents.c layout/repack.c layout/selection.c
    layout/skew.c
    method/batch.c method/call.c method/direct.c method/fault.c method/map.c method/map_small.c
    method/mapping.c method/plain.c method/prefill.c method/queue.c method/sieve.c method/spans.c
    method/prefetch.c method/unaligned.c method/window.c
    plan/buffer_plan.c plan/collective_plan.c plan/costs.c plan/domains.c plan/method_plan.c plan/schedule.c
    plan/partial_pages.c plan/striping.c plan/summary.c)
set(libraries weir_common Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND sources layout/copy_avx2.c layout/copy_avx512.c)
  set_source_files_properties(layout/copy_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(layout/copy_avx512.c PROPERTIES COMPILE_OPTIONS -mavx512bw)
endif()
if(TARGET PkgConfig::URING)
  list(APPEND sources method/ring.c)
  list(APPEND libraries PkgConfig::URING)
else()
  list(APPEND sources method/ring_absent.c)
endif()

add_library(weir_access_objects OBJECT ${sources})
target_link_libraries(weir_access_objects PUBLIC ${libraries})
target_compile_options(weir_access_objects PRIVATE -fno-semantic-interposition)

add_library(weir_access STATIC $<TARGET_OBJECTS:weir_access_objects>
            buffer/buffer.c buffer/burst.c buffer/held.c buffer/inode.c buffer/read_ahead.c
            buffer/through.c buffer/write_behind.c buffer/write_log.c)
target_compile_options(weir_access PRIVATE -fno-semantic-interposition)
target_link_libraries(weir_access PUBLIC ${libraries})

# nodelete: the SIGBUS handler must outlive a dlclose.
add_library(weir_access_shared SHARED $<TARGET_OBJECTS:weir_access_objects>)
target_link_libraries(weir_access_shared PRIVATE ${libraries})
target_link_options(weir_access_shared PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(weir_access_shared PROPERTIES
    OUTPUT_NAME weir-access SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${WEIR_LIB_DIR})
