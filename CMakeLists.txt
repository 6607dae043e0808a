cmake_minimum_required(VERSION 3.18)
project(weir VERSION 0.1.0 LANGUAGES C)

option(WEIR_RUN "Build weir run and its MPI-IO libraries" ON)
option(WEIR_TESTS "Build the tests" ON)
option(WEIR_WERROR "Treat compiler warnings as errors" OFF)
option(WEIR_SANITIZE "Build with ASan and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes>")
if(WEIR_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(include src)

find_package(Threads REQUIRED)
find_package(PkgConfig)
include(WeirMpi)

add_subdirectory(src/common)
add_subdirectory(src/settings)
