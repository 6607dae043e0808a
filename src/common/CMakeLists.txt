add_library(weir_common STATIC abi.c fail.c folder.c hash.c launcher.c load.c memory.c
            mpi_library.c option.c progress.c replace.c scratch.c text.c thread.c units.c
            whole.c workers.c)
target_link_libraries(weir_common PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
