# Where each product goes, in the build folder and in an install. The two trees are alike and
# hold no path to themselves, so either can be moved. That is why lib/ is never lib64/.

# The run path that it keeps finds a site's MPI where no module has set LD_LIBRARY_PATH.
function(weir_install target folder)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
      INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${target} DESTINATION ${folder})
  endif()
endfunction()

weir_install(weir bin)
weir_install(weir_run_command libexec/weir)
weir_install(weir_mem_command libexec/weir)
weir_install(weir_logs_command libexec/weir)
if(TARGET weir_logs_command)
  # CMake leaves out a run path within the source tree, where the set-up puts DuckDB.
  get_filename_component(duckdb_folder ${WEIR_DUCKDB_LIBRARY} DIRECTORY)
  set_target_properties(weir_logs_command PROPERTIES INSTALL_RPATH ${duckdb_folder})
endif()
weir_install(weir_tune_command libexec/weir)
weir_install(weir_train_command libexec/weir)
if(TARGET weir_tune_command)
  foreach(file model.json simulated.csv emulated.csv)
    configure_file(share/tune/${file} share/weir/tune/${file} COPYONLY)
    install(FILES share/tune/${file} DESTINATION share/weir/tune)
  endforeach()
  install(FILES packaging/weir-tune.service DESTINATION lib/systemd/system)
endif()
weir_install(weir_pool_command libexec/weir)
if(TARGET weir_pool_command)
  foreach(file fleetio.json weir.json ssdkeeper.json)
    configure_file(share/pool/${file} share/weir/pool/${file} COPYONLY)
    install(FILES share/pool/${file} DESTINATION share/weir/pool)
  endforeach()
endif()
weir_install(weir_pool_plugin lib/weir)
if(TARGET weir_pool_plugin)
  install(FILES packaging/weir-pool@.service DESTINATION lib/systemd/system)
endif()
weir_install(weir_access_shared lib)
foreach(mpi IN LISTS WEIR_MPIS)
  weir_install(weir_ranks_${mpi} lib/weir)
  weir_install(weir_nodes_${mpi} lib/weir)
endforeach()

list(TRANSFORM WEIR_MPIS PREPEND weir_mpiio_ OUTPUT_VARIABLE preloads)
foreach(preload weir_late ${preloads})
  if(TARGET ${preload})
    weir_install(${preload} lib/weir)
    # Without a soname, a program that links the library by its path finds it there at run time.
    set_target_properties(${preload} PROPERTIES NO_SONAME ON)
  endif()
endforeach()

configure_file(packaging/weir-access.pc.in ${WEIR_LIB_DIR}/pkgconfig/weir-access.pc @ONLY)
install(FILES ${WEIR_LIB_DIR}/pkgconfig/weir-access.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/weir DESTINATION include)
install(DIRECTORY man/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
install(FILES LICENSE DESTINATION share/doc/weir)
