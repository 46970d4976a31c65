find_program(NN_LIT NAMES lit llvm-lit HINTS "${LLVM_TOOLS_BINARY_DIR}")
if(NOT NN_LIT)
  message(FATAL_ERROR "The tests need lit. Install it, or configure with -DNN_ENABLE_TESTS=OFF.")
endif()

add_subdirectory(Conversion)
add_subdirectory(Driver)
add_subdirectory(fuzz)
add_subdirectory(Hosts)
add_subdirectory(tools)
add_subdirectory(Transforms)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

get_property(tools GLOBAL PROPERTY NN_TOOLS)
get_property(libraries GLOBAL PROPERTY NN_LIBRARIES)
add_custom_target(check-nn
  COMMAND "${NN_LIT}" -sv "${CMAKE_CURRENT_BINARY_DIR}"
  DEPENDS ${tools} ${libraries}
  USES_TERMINAL)
