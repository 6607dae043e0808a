# Finds one MPI for each ABI, through its compiler wrapper. FindMPI can find only one in all.
#
#   WEIR_ABIS              the ABIs whose headers were found: mpich (also Intel MPI, MVAPICH and
#                          Cray), openmpi and standard (MPI 5's)
#   mpi_headers::<abi>     all that Weir's own libraries take of an MPI
#   WEIR_MPIS              the first two, as far as found; tests and examples are built for them
#   mpi::<abi>             headers and libraries
#   WEIR_MPICC_<abi>, WEIR_MPIEXEC_<abi>, WEIR_MPIFORT_<abi>   the last two may be false

set(WEIR_MPICC "$ENV{MPICC}" CACHE STRING
    "MPI compiler wrappers to build for, separated by ';'. Empty: those on PATH")

# The flags that `wrapper` adds to a compiler's command line.
function(mpi_wrapper_flags wrapper out)
  set(${out} "" PARENT_SCOPE)
  foreach(query -show --cray-print-opts=all)
    execute_process(COMMAND ${wrapper} ${query} RESULT_VARIABLE failed OUTPUT_VARIABLE line
                    ERROR_QUIET OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT failed)
      separate_arguments(flags UNIX_COMMAND "${line}")
      set(${out} "${flags}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# What follows `prefix` in each flag that starts with it.
function(mpi_flag_values flags prefix out)
  list(FILTER flags INCLUDE REGEX "^${prefix}.")
  list(TRANSFORM flags REPLACE "^${prefix}(.+)" "\\1")
  list(REMOVE_DUPLICATES flags)
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# The ABI of the mpi.h in `folders`, or nothing.
function(mpi_header_abi folders out)
  list(TRANSFORM folders PREPEND -I)
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${folders} -E -dM -include mpi.h -x c /dev/null
                  OUTPUT_VARIABLE macros ERROR_QUIET)
  if(macros MATCHES "#define OPEN_MPI ")
    set(${out} openmpi PARENT_SCOPE)
  elseif(macros MATCHES "#define MPICH_(NAME|VERSION) ")
    set(${out} mpich PARENT_SCOPE)
  else()
    set(${out} "" PARENT_SCOPE)
  endif()
endfunction()

# Full paths keep one MPI's -lmpi from finding the other's.
function(mpi_libraries flags out)
  mpi_flag_values("${flags}" -L folders)
  mpi_flag_values("${flags}" -l names)
  set(paths "")
  foreach(name IN LISTS names)
    find_library(library ${name} HINTS ${folders} NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH)
    if(library AND name MATCHES "mpi")
      list(APPEND paths ${library})
    endif()
    unset(library CACHE)
  endforeach()
  set(${out} "${paths}" PARENT_SCOPE)
endfunction()

function(mpi_add_headers abi folders)
  add_library(mpi_headers::${abi} INTERFACE IMPORTED)
  foreach(folder IN LISTS folders)
    if(IS_DIRECTORY ${folder})
      target_include_directories(mpi_headers::${abi} INTERFACE ${folder})
    endif()
  endforeach()
endfunction()

function(mpi_add wrapper)
  mpi_wrapper_flags(${wrapper} flags)
  mpi_flag_values("${flags}" -I includes)
  mpi_header_abi("${includes}" abi)
  mpi_libraries("${flags}" libraries)
  if(NOT abi OR NOT libraries)
    message(STATUS "Leaving out ${wrapper}: it has neither MPICH's ABI nor Open MPI's")
    return()
  elseif(abi IN_LIST WEIR_MPIS)
    return()
  endif()

  mpi_add_headers(${abi} "${includes}")
  add_library(mpi::${abi} INTERFACE IMPORTED)
  target_link_libraries(mpi::${abi} INTERFACE mpi_headers::${abi} ${libraries})
  # mpicc_abi is MPICH's mpicc with this macro, and another library.
  if(-DMPI_ABI IN_LIST flags)
    target_compile_definitions(mpi::${abi} INTERFACE MPI_ABI)
  endif()
  set(mpi_includes ${mpi_includes} ${includes} PARENT_SCOPE)

  # Debian's plain names can each point at a different MPI; its suffixed names cannot.
  get_filename_component(bin ${wrapper} DIRECTORY)
  if(EXISTS ${bin}/mpicc.${abi})
    set(suffix .${abi})
    set(wrapper ${bin}/mpicc${suffix})
  endif()
  find_program(WEIR_MPIEXEC_${abi} NAMES mpiexec${suffix} mpirun${suffix} PATHS ${bin}
               NO_DEFAULT_PATH)
  find_program(WEIR_MPIFORT_${abi} NAMES mpifort${suffix} mpif90${suffix} PATHS ${bin}
               NO_DEFAULT_PATH)
  set(WEIR_MPICC_${abi} ${wrapper} PARENT_SCOPE)
  set(WEIR_MPIS ${WEIR_MPIS} ${abi} PARENT_SCOPE)
  message(STATUS "Found ${abi}: ${wrapper}")
endfunction()

set(WEIR_MPIS "")
set(wrapper_names ${WEIR_MPICC})
if(NOT wrapper_names)
  set(wrapper_names mpicc mpicc.mpich mpicc.openmpi)
endif()
foreach(wrapper_name IN LISTS wrapper_names)
  find_program(wrapper_path ${wrapper_name})
  if(wrapper_path)
    mpi_add(${wrapper_path})
  elseif(WEIR_MPICC)
    message(FATAL_ERROR "${wrapper_name}: no such MPI compiler; check MPICC or WEIR_MPICC")
  endif()
  unset(wrapper_path CACHE)
endforeach()
list(SORT WEIR_MPIS)
set(WEIR_ABIS ${WEIR_MPIS})

# MPICH 5 has the standard ABI's header beside its own, which chooses it by a macro.
find_path(WEIR_MPI_ABI_INCLUDE mpi_abi.h HINTS ${mpi_includes} $ENV{MPI_ABI_ROOT}/include)
if(WEIR_MPI_ABI_INCLUDE AND NOT EXISTS ${WEIR_MPI_ABI_INCLUDE})
  unset(WEIR_MPI_ABI_INCLUDE CACHE)
elseif(WEIR_MPI_ABI_INCLUDE)
  mpi_add_headers(standard ${WEIR_MPI_ABI_INCLUDE})
  target_compile_definitions(mpi_headers::standard INTERFACE MPI_ABI)
  list(APPEND WEIR_ABIS standard)
  message(STATUS "Found standard: ${WEIR_MPI_ABI_INCLUDE}")
elseif(WEIR_MPIS)
  message(STATUS "Leaving out MPI 5's standard ABI: set MPI_ABI_ROOT to where MPICH 5 is installed")
endif()
if(NOT WEIR_ABIS)
  message(WARNING "Leaving out the MPI-IO library: no mpicc found. Install MPICH or Open MPI, "
                  "load your site's module, or set MPICC.")
endif()
