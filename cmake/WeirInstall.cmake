# Where each product goes, in the build folder and in an install. The two trees are alike, and
# only the systemd units hold a path to them, so either can be moved. So lib/ is never lib64/.

# What `make package` builds, so that it does not wait for the tests to compile.
add_custom_target(products)

# Weir's own libraries come first in a run path. The rest of it finds a site's libraries where no
# module has set LD_LIBRARY_PATH. Every rank pays for each entry, so LIBC_ONLY gives a target none.
function(weir_install target folder)
  cmake_parse_arguments(PARSE_ARGV 2 product "LIBC_ONLY;PLUGIN" "" "")
  if(NOT TARGET ${target})
    return()
  endif()
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    INSTALL_RPATH_USE_LINK_PATH ON)
  if(WEIR_BUNDLE AND NOT product_LIBC_ONLY)
    file(RELATIVE_PATH bundled /${folder} /lib/weir/bundled)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${bundled})
    # What a plugin links, a program links too.
    if(NOT product_PLUGIN)
      set(bundle_users "${bundle_users} [[$<TARGET_FILE:${target}>]]" PARENT_SCOPE)
    endif()
  endif()
  install(TARGETS ${target} DESTINATION ${folder})
  add_dependencies(products ${target})
endfunction()

weir_install(weir bin LIBC_ONLY)
weir_install(weir_doctor_command libexec/weir LIBC_ONLY)
weir_install(weir_run_command libexec/weir LIBC_ONLY)
weir_install(weir_mem_command libexec/weir)
weir_install(weir_logs_command libexec/weir)
if(TARGET weir_logs_command AND NOT WEIR_BUNDLE)
  # CMake leaves out a run path within the source tree, where the set-up puts DuckDB.
  get_filename_component(duckdb_folder ${WEIR_DUCKDB_LIBRARY} DIRECTORY)
  set_property(TARGET weir_logs_command APPEND PROPERTY INSTALL_RPATH ${duckdb_folder})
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
weir_install(weir_pool_lab_command libexec/weir)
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
weir_install(weir_posix lib/weir LIBC_ONLY)
foreach(name late ${WEIR_ABIS})
  weir_install(weir_${name} lib/weir LIBC_ONLY)
  foreach(stem mpiio ranks nodes)
    weir_install(weir_${stem}_${name} lib/weir PLUGIN)
  endforeach()
endforeach()

configure_file(packaging/weir-access.pc.in ${WEIR_LIB_DIR}/pkgconfig/weir-access.pc @ONLY)
install(FILES ${WEIR_LIB_DIR}/pkgconfig/weir-access.pc DESTINATION lib/pkgconfig)
install(DIRECTORY include/weir DESTINATION include)
install(DIRECTORY man/ DESTINATION share/man/man1 FILES_MATCHING PATTERN *.1)
install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/weir)
install(DIRECTORY docs DESTINATION share/doc/weir)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME weir)
install(FILES packaging/modulefile DESTINATION share/modulefiles/weir RENAME ${PROJECT_VERSION})
install(PROGRAMS packaging/write-units DESTINATION share/weir)

install(CODE [[
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/." ABSOLUTE)
  set(staged "$ENV{DESTDIR}${prefix}")
  if(EXISTS "${staged}/lib/systemd/system")
    # If systemd would refuse the path, the script says so, and the units go by PATH.
    execute_process(COMMAND "${staged}/share/weir/write-units" "${staged}/lib/systemd/system"
                            "${prefix}/bin/weir")
  endif()]])
if(WEIR_BUNDLE)
  install(CODE "
  execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/scripts/bundle.sh]] \"\${staged}\" ${bundle_users}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR \"Cannot bundle the libraries; -DWEIR_BUNDLE=OFF goes without\")
  endif()")
endif()
