add_library(mock_machine MODULE mock_machine.c)
target_include_directories(mock_machine PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mock_machine PRIVATE ${CMAKE_DL_LIBS})
# Sanitizers make system calls before they are ready to watch any.
target_compile_options(mock_machine PRIVATE -fno-sanitize=all)
target_link_options(mock_machine PRIVATE -fno-sanitize=all)
weir_add_script_test(doctor.command doctor.sh MOCK=$<TARGET_FILE:mock_machine>)
