# Finds what weir logs needs, and sets WEIR_LOGS_FOUND. DUCKDB_ROOT names DuckDB's prefix.

if(PKG_CONFIG_FOUND)
  pkg_check_modules(DEFLATE IMPORTED_TARGET libdeflate)
  pkg_check_modules(ARCHIVE IMPORTED_TARGET libarchive)
endif()
find_package(ZLIB)
find_package(BZip2)
find_path(WEIR_DUCKDB_INCLUDE duckdb.h HINTS ${DUCKDB_ROOT} ENV DUCKDB_ROOT PATH_SUFFIXES include)
find_library(WEIR_DUCKDB_LIBRARY duckdb HINTS ${DUCKDB_ROOT} ENV DUCKDB_ROOT PATH_SUFFIXES lib)

if(DEFLATE_FOUND AND ARCHIVE_FOUND AND ZLIB_FOUND AND BZIP2_FOUND AND WEIR_DUCKDB_INCLUDE
   AND WEIR_DUCKDB_LIBRARY)
  set(WEIR_LOGS_FOUND ON)
else()
  message(STATUS "Leaving out weir logs: install DuckDB, libdeflate, libarchive, zlib and bzip2")
endif()
