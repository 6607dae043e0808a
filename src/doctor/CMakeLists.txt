add_library(weir_doctor STATIC findings.c install.c kernel.c mpi.c parts.c print.c storage.c)
target_link_libraries(weir_doctor PUBLIC weir_access weir_programs weir_settings)
# It must start where liburing is missing, to say so.
target_link_options(weir_doctor INTERFACE LINKER:--as-needed)
target_compile_definitions(weir_doctor PRIVATE BUILT_WITH_URING=$<TARGET_EXISTS:PkgConfig::URING>
                                               BUILT_WITH_FUSE=$<TARGET_EXISTS:PkgConfig::FUSE>)
