# The MPI-IO suites and the clients alone, built with one MPI, for the Weir in WEIR_PREFIX.
cmake_minimum_required(VERSION 3.18)
project(weir_stack LANGUAGES C)

get_filename_component(top ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
list(APPEND CMAKE_MODULE_PATH ${top}/cmake)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options($<$<COMPILE_LANGUAGE:C>:-O1>)
# A conda library may want a newer libstdc++ than the machine's, and has its own.
add_link_options(LINKER:--allow-shlib-undefined)
include_directories(${top}/include ${top}/src)
set(WEIR_BIN_DIR ${WEIR_PREFIX}/bin)

find_package(Threads REQUIRED)
include(WeirMpi)
include(WeirClients)
enable_testing()
add_subdirectory(../mpiio mpiio)
option(WEIR_CLIENTS "Test the libraries and bindings too" ON)
if(WEIR_CLIENTS)
  add_subdirectory(../clients clients)
endif()

foreach(abi IN LISTS WEIR_MPIS)
  foreach(program bystander writer)
    add_executable(${program}-${abi} ../cmd/${program}.c)
    target_link_libraries(${program}-${abi} PRIVATE mpi::${abi} ${CMAKE_DL_LIBS})
  endforeach()
  add_test(NAME cmd.harmless.${abi} COMMAND ${top}/tests/cmd/harmless.sh)
  set(environment ABI=${abi} BUILD_DIR=${WEIR_PREFIX} PROGRAMS=${PROJECT_BINARY_DIR}
      MPICC=${WEIR_MPICC_${abi}} MPIEXEC=${WEIR_MPIEXEC_${abi}})
  set_tests_properties(cmd.harmless.${abi} PROPERTIES ENVIRONMENT "${environment}"
                       SKIP_RETURN_CODE 77)
endforeach()
