# Puts the notices of the libraries in the wheel into its .dist-info/licenses.

set(folder "${SKBUILD_METADATA_DIR}/licenses")

# Debian keeps a package's notices in one file, which refers to a shared copy of the Apache licence.
set(NN_NOTICES
  LLVM=/usr/share/doc/llvm-22-dev/copyright # With MLIR and LLD.
  ONNX=/usr/share/doc/libonnx-dev/copyright
  protobuf=/usr/share/doc/libprotobuf-dev/copyright
  zstd=/usr/share/doc/libzstd1/copyright
  Apache-2.0=/usr/share/common-licenses/Apache-2.0
  CACHE STRING "NAME=FILE for the notices of each system library in the wheel")

file(GLOB nanobind "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE")
# nanobind's hash table has its notice only at the top of its headers.
file(READ "${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h" text)
string(FIND "${text}" "*/" end)
string(SUBSTRING "${text}" 0 ${end} text)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt" "${text}*/\n")

foreach(notice IN LISTS NN_NOTICES
    ITEMS "nanobind=${nanobind}" "robin-map=${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt")
  string(REGEX MATCH "^([^=]+)=(.*)" matched "${notice}")
  if(NOT EXISTS "${CMAKE_MATCH_2}")
    message(FATAL_ERROR "The wheel needs the notices of ${CMAKE_MATCH_1}, but there is no file "
      "'${CMAKE_MATCH_2}'. Name the files in NN_NOTICES.")
  endif()
  file(REAL_PATH "${CMAKE_MATCH_2}" path)
  install(FILES "${path}" DESTINATION "${folder}" RENAME "${CMAKE_MATCH_1}.txt"
    COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
