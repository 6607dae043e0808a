foreach(folder medium engine learn policy sim live serve)
  add_subdirectory(${folder})
endforeach()
