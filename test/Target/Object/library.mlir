// REQUIRES: codegen
// RUN: rm -rf %t && mkdir %t
// RUN: nn-compile %s -o %t/first.so --name=first --threads=1
// RUN: nn-compile %s -o %t/second.o --name=second

// RUN: FileCheck %s --check-prefix=HEADER < %t/first.h
// RUN: %cc -fsyntax-only -Wall -Werror -x c -include %t/first.h %t/second.h
// HEADER: #define FIRST_INPUT0_NAME "\052/\042\012\077\077/"
// HEADER: #define FIRST_INPUT0_SHAPE {3, 5}
// HEADER: #define FIRST_OUTPUT0_BYTES 60

// RUN: llvm-readelf -d %t/first.so | FileCheck %s --check-prefix=DYNAMIC
// DYNAMIC: soname: [first.so]

// Nothing else is global, so several models link into one program.
// RUN: llvm-nm -g --defined-only -j %t/second.o | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not={{.}}
// SYMBOLS: second_call
// SYMBOLS: second_create
// SYMBOLS: second_destroy
// SYMBOLS: second_error
// SYMBOLS: second_run
// SYMBOLS: second_signature

// RUN: cp %t/first.so %t/old.so
// RUN: not env NN_CC=false nn-compile %s -o %t/first.so 2>&1 | FileCheck %s --check-prefix=LINK
// RUN: cmp %t/first.so %t/old.so
// LINK: linking with '{{.*}}false' failed

// RUN: not nn-compile %s -o %t/bad.o --name=pthread 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: the name 'pthread_create' is taken
// RUN: not nn-compile %s -o %t/bad.o --cpu=abacus 2>&1 | FileCheck %s --check-prefix=CPU
// CPU: unknown CPU 'abacus'
// RUN: not nn-compile %s -o %t/bad.o --target=riscv64-linux-gnu 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: unsupported target 'riscv64-linux-gnu'
func.func @main(%x: tensor<3x5xf32> {nn.name = "*/\22\0A??/"}) -> tensor<3x5xf32> {
  %y = math.exp %x : tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}
