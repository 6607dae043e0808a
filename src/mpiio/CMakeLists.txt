set(sources
    background.c call.c error.c handle.c handler.c hints.c interlock.c lock_trial.c mpi_file.c
    name.c native.c order.c quirks.c request_execute.c request_prepare.c runtime.c shared_pointer.c
    shared_pointer_file.c shared_pointer_place.c stats.c store_life.c team.c team_nodes.c
    team_talk.c view.c
    collective/aggregator.c collective/chunk_buffer.c collective/collective.c collective/meeting.c
    collective/node_sender.c collective/outbox.c collective/rendezvous.c collective/two_phase.c
    entry/completion.c entry/data.c entry/datarep.c entry/errors.c entry/finish.c entry/manage.c
    entry/numbers.c entry/pnetcdf.c entry/position.c entry/start.c entry/watched.c
    types/array.c types/cache.c types/compile.c types/contents.c types/datarep.c types/device.c
    types/element.c types/external32.c types/stage.c)

# These link no MPI. The loader opens one after the program has loaded its own.
foreach(mpi IN LISTS WEIR_ABIS)
  add_library(weir_mpiio_${mpi} MODULE ${sources})
  target_link_libraries(weir_mpiio_${mpi} PRIVATE
      weir_mem_${mpi} ${CMAKE_DL_LIBS} rt)
  target_compile_options(weir_mpiio_${mpi} PRIVATE -fno-semantic-interposition)
  target_link_options(weir_mpiio_${mpi} PRIVATE LINKER:-z,nodelete
      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(weir_mpiio_${mpi} PROPERTIES
      OUTPUT_NAME weir-io-${mpi} LIBRARY_OUTPUT_DIRECTORY ${WEIR_PRELOAD_DIR})
endforeach()
