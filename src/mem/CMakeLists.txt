set(sources
    site.c
    base/backing.c base/backoff.c base/extents.c base/list.c base/own_calls.c base/staging.c
    client/close.c client/drain.c client/file.c client/flush.c client/global_state.c client/io.c
    client/ledger.c client/open.c client/open_state.c client/redundancy.c client/remote.c
    client/remove.c client/resize.c client/store.c client/tasks.c client/transfer.c
    client/writeback.c
    node/arena.c node/backing_io.c node/directory.c node/dirty.c node/folder.c node/fragment.c
    node/headroom.c node/manifest.c node/node.c node/parity.c node/report.c node/room.c
    node/session.c node/session_ref.c node/table.c node/watch.c
    rpc/cluster.c server/server.c)

add_library(weir_mem STATIC ${sources})
target_link_libraries(weir_mem PUBLIC weir_access weir_settings)
target_compile_options(weir_mem PRIVATE -fno-semantic-interposition)
if(TARGET PkgConfig::ISAL)
  target_sources(weir_mem PRIVATE base/codec_isal.c)
  target_link_libraries(weir_mem PUBLIC PkgConfig::ISAL)
else()
  message(STATUS "Leaving out ISA-L, so memory files have slow checksums: install libisal-dev")
  target_sources(weir_mem PRIVATE base/codec_portable.c)
endif()

foreach(mpi IN LISTS WEIR_ABIS)
  add_library(weir_mem_${mpi} STATIC mpi/link.c mpi/service.c mpi/window.c mpi/world.c)
  target_link_libraries(weir_mem_${mpi} PUBLIC weir_mem mpi_headers::${mpi})
endforeach()

foreach(mpi IN LISTS WEIR_MPIS)
  add_library(weir_nodes_${mpi} MODULE mpi/plugin.c)
  target_link_libraries(weir_nodes_${mpi} PRIVATE weir_mem_${mpi})
  target_link_options(weir_nodes_${mpi} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(weir_nodes_${mpi} PROPERTIES OUTPUT_NAME weir-nodes-${mpi})
endforeach()

add_library(weir_mem_admin STATIC admin/care.c admin/print.c admin/status.c)
target_link_libraries(weir_mem_admin PUBLIC weir_mem)
if(TARGET PkgConfig::FUSE)
  target_sources(weir_mem_admin PRIVATE admin/mount.c)
  target_link_libraries(weir_mem_admin PRIVATE PkgConfig::FUSE)
else()
  message(STATUS "Leaving out weir mem serve: install libfuse3-dev")
  target_sources(weir_mem_admin PRIVATE admin/mount_absent.c)
endif()
