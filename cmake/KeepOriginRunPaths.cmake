# Usage: cmake -DPREFIX=FOLDER -P KeepOriginRunPaths.cmake
#
# Drops every absolute entry from the run paths in an install. INSTALL_RPATH cannot do that, since
# some compilers, such as conda's, add entries of their own.
cmake_minimum_required(VERSION 3.18)

file(GLOB_RECURSE files "${PREFIX}/bin/*" "${PREFIX}/libexec/*" "${PREFIX}/lib/*.so*")
foreach(file IN LISTS files)
  unset(rpath)
  unset(runpath)
  file(READ_ELF "${file}" RPATH rpath RUNPATH runpath)
  set(entries ${runpath} ${rpath})
  set(kept ${entries})
  list(FILTER kept INCLUDE REGEX "^\\$ORIGIN")
  list(JOIN entries ":" old)
  list(JOIN kept ":" new)
  if(NOT new)
    file(RPATH_REMOVE FILE "${file}")
  elseif(NOT new STREQUAL old)
    file(RPATH_CHANGE FILE "${file}" OLD_RPATH "${old}" NEW_RPATH "${new}")
  endif()
endforeach()
