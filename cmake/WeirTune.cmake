# Finds what weir tune needs, and sets JANSSON_FOUND, ZLIB_FOUND and WEIR_XGBOOST_FOUND.

if(PKG_CONFIG_FOUND)
  pkg_check_modules(JANSSON IMPORTED_TARGET jansson>=2.13)
endif()
find_package(ZLIB)
find_path(WEIR_XGBOOST_INCLUDE xgboost/c_api.h)
find_library(WEIR_XGBOOST_LIBRARY xgboost)

if(NOT JANSSON_FOUND OR NOT ZLIB_FOUND)
  message(STATUS "Leaving out weir tune: install jansson and zlib")
elseif(WEIR_XGBOOST_INCLUDE AND WEIR_XGBOOST_LIBRARY)
  set(WEIR_XGBOOST_FOUND ON)
else()
  message(STATUS "Leaving out weir tune train: install XGBoost 1.6 or newer")
endif()
