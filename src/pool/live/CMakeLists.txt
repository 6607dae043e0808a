add_library(weir_pool_live STATIC admin.c blank.c bounce.c calibrate.c channels.c new_channel.c create.c device.c disk.c export.c live.c
            policy_thread.c generation.c pool_file.c ranges.c reactor.c ring.c snapshots.c)
target_link_libraries(weir_pool_live PUBLIC weir_pool_engine weir_pool_policy
                      PRIVATE weir_document weir_sim PkgConfig::URING)
