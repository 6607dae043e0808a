add_library(weir_logs STATIC collect.c file_group.c query.c ranks.c run.c run_parts.c
    advice/advice.c advice/forms.c advice/rules.c
    analysis/analysis.c analysis/causes.c analysis/suspects.c analysis/tally.c analysis/describe.c analysis/findings.c analysis/grain.c
    analysis/incidents.c analysis/levels.c analysis/robust.c analysis/selection.c analysis/stored.c
    analysis/tolerance.c analysis/tree.c analysis/variation.c analysis/ward.c
    compare/compare.c compare/contrast.c compare/print.c
    demo/demo.c demo/writer.c
    dump/dump.c dump/legacy.c dump/lines.c dump/records.c dump/traces.c
    explain/explain.c explain/figures.c explain/job.c explain/job_page.c explain/peers.c explain/print.c
    read/account.c read/activity.c read/timeline.c read/digest.c read/grouping.c read/naming.c read/placement.c read/sources.c read/summary.c
    read/timing.c read/unpack.c read/unseen.c
    report/costs.c report/live.c report/owners.c report/load.c report/histories.c report/leads.c report/report.c report/statistics.c report/tables.c
    store/claim.c store/packed.c store/db.c store/ingest_index.c store/store.c store/table.c)
target_link_libraries(weir_logs PUBLIC weir_chart weir_darshan
    PRIVATE PkgConfig::ARCHIVE PkgConfig::DEFLATE ${WEIR_DUCKDB_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(weir_logs SYSTEM PRIVATE ${WEIR_DUCKDB_INCLUDE})

foreach(mpi IN LISTS WEIR_MPIS)
  add_library(weir_ranks_${mpi} MODULE ranks_plugin.c)
  target_link_libraries(weir_ranks_${mpi} PRIVATE mpi_headers::${mpi})
  set_target_properties(weir_ranks_${mpi} PROPERTIES OUTPUT_NAME weir-ranks-${mpi})
endforeach()
