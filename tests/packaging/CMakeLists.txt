# .ci/run tries the packages themselves, with unpack.sh and parts.sh.
weir_add_script_test(packaging.completion completion.sh)
weir_add_script_test(packaging.site site.sh CMAKE=${CMAKE_COMMAND})
