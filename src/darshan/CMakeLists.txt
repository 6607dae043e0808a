add_library(weir_darshan STATIC heatmap.c legacy.c legacy_tally.c log.c lustre.c names.c records.c
            region.c schema.c tally.c text.c total.c trace.c)
target_link_libraries(weir_darshan PUBLIC weir_common Threads::Threads m
                      PRIVATE PkgConfig::DEFLATE ZLIB::ZLIB BZip2::BZip2)
