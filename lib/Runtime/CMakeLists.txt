# The runtime becomes LLVM bitcode for each architecture, as a list of bytes that Target/Object
# includes. Whatever compiles the rest, this takes the clang of the LLVM that will read it.

find_program(NN_CLANG NAMES clang-${LLVM_VERSION_MAJOR} clang NAMES_PER_DIR
  HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_program(NN_LLVM_LINK NAMES llvm-link-${LLVM_VERSION_MAJOR} llvm-link NAMES_PER_DIR
  HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)

set(headers Event.h Heap.h Interface.h Model.h Pool.h Processor.h System.h)
# Each model's compile time includes the runtime's, so it is built for size.
set(flags -std=gnu11 -Os -fPIC -ffreestanding -nostdlibinc -fno-stack-protector -fno-ident
  -fno-unwind-tables -fno-asynchronous-unwind-tables -fno-vectorize -fno-slp-vectorize
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=" -Wall -Wextra -Wno-unused-parameter)
if(NN_ENABLE_WERROR)
  list(APPEND flags -Werror)
endif()
set(x86_64_flags -march=x86-64)
set(aarch64_flags -march=armv8-a -mno-outline-atomics)

set(lists)
foreach(arch x86_64 aarch64)
  set(parts)
  foreach(source Floats.c Heap.c Model.c Pool.c Tensors.c)
    add_custom_command(OUTPUT ${source}.${arch}.bc
      COMMAND "${NN_CLANG}" --target=${arch}-linux-gnu ${flags} ${${arch}_flags} -emit-llvm
              -c "${CMAKE_CURRENT_SOURCE_DIR}/${source}" -o ${source}.${arch}.bc
      DEPENDS ${source} ${headers} VERBATIM)
    list(APPEND parts ${source}.${arch}.bc)
  endforeach()
  add_custom_command(OUTPUT ${arch}.inc
    COMMAND "${NN_LLVM_LINK}" ${parts} -o ${arch}.bc
    COMMAND "${CMAKE_COMMAND}" -DINPUT=${arch}.bc -DOUTPUT=${arch}.inc
            -P "${CMAKE_CURRENT_SOURCE_DIR}/ListBytes.cmake"
    DEPENDS ${parts} ListBytes.cmake VERBATIM)
  list(APPEND lists ${arch}.inc)
endforeach()
add_custom_target(nn-runtime DEPENDS ${lists})
