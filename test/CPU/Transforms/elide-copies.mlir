// REQUIRES: codegen
// RUN: nn-opt %s --cpu-elide-copies | FileCheck %s
// RUN: nn-opt %s --cpu-elide-copies --cpu-fuse | FileCheck %s --check-prefix=OUTPUT

// The part is computed inside the whole, and its other reader follows it there.
// CHECK-LABEL: @in_place
// CHECK-NEXT:  %[[WHOLE:.*]] = cpu.alloc : memref<20xf32>
// CHECK-NEXT:  cpu.map
// CHECK:         cpu.store %{{.*}}, %[[WHOLE]] <sizes [4, 3] strides [5, 1] offset 2>
// CHECK-NEXT:  }
// CHECK-NEXT:  cpu.map
// CHECK-NEXT:    cpu.load %[[WHOLE]] <sizes [4, 3] strides [5, 1] offset 2>
// CHECK-NEXT:    cpu.load %[[WHOLE]] <sizes [4, 3] strides [5, 1]>
cpu.program @in_place ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  %part = cpu.alloc : memref<12xf32>
  cpu.map [4, 3] {
    %0 = cpu.load %x <sizes [4, 3] strides [3, 1]> : memref<12xf32>
    %1 = math.exp %0 : f32
    cpu.store %1, %part <sizes [4, 3] strides [3, 1]> : memref<12xf32>
  }
  %whole = cpu.alloc : memref<20xf32>
  cpu.map [4, 3] {
    %0 = cpu.load %part <sizes [4, 3] strides [3, 1]> : memref<12xf32>
    cpu.store %0, %whole <sizes [4, 3] strides [5, 1] offset 2> : memref<20xf32>
  }
  cpu.map [4, 3] {
    %0 = cpu.load %part <sizes [4, 3] strides [3, 1]> : memref<12xf32>
    %1 = cpu.load %whole <sizes [4, 3] strides [5, 1]> : memref<20xf32>
    %2 = arith.addf %0, %1 : f32
    cpu.store %2, %y <sizes [4, 3] strides [3, 1]> : memref<12xf32>
  }
}

// The first map would have to store lane by lane. The second can write the output.
// CHECK-LABEL: @transposed
// CHECK-COUNT-2: cpu.map
// CHECK:         cpu.store %{{.*}}, %out <sizes [4, 3] strides [1, 4]>
// CHECK-NOT:     cpu.map
cpu.program @transposed ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  %rows = cpu.alloc : memref<12xf32>
  %columns = cpu.alloc : memref<12xf32>
  cpu.map [4, 3] {
    %0 = cpu.load %x <sizes [4, 3] strides [3, 1]> : memref<12xf32>
    cpu.store %0, %rows <sizes [4, 3] strides [3, 1]> : memref<12xf32>
  }
  cpu.map [4, 3] {
    %0 = cpu.load %rows <sizes [4, 3] strides [3, 1]> : memref<12xf32>
    cpu.store %0, %columns <sizes [4, 3] strides [1, 4]> : memref<12xf32>
  }
  cpu.map [12] {
    %0 = cpu.load %columns <sizes [12] strides [1]> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// A later kernel reads the output, and fusion leaves that alone.
// OUTPUT-LABEL: @returned
// OUTPUT:       cpu.store %{{.*}}, %out <sizes [12] strides [1]>
// OUTPUT:       cpu.load %out <sizes [12] strides [1]>
// OUTPUT-NEXT:  math.tanh
// CHECK-LABEL:  @returned
// CHECK-NOT:    cpu.alloc
cpu.program @returned ins(%x: memref<12xf32>) outs(%y: memref<12xf32>, %z: memref<12xf32>)
    target <lanes = 8, registers = 16> {
  %powers = cpu.alloc : memref<12xf32>
  cpu.map [12] {
    %0 = cpu.load %x <sizes [12] strides [1]> : memref<12xf32>
    %1 = math.exp %0 : f32
    cpu.store %1, %powers <sizes [12] strides [1]> : memref<12xf32>
  }
  cpu.map [12] {
    %0 = cpu.load %powers <sizes [12] strides [1]> : memref<12xf32>
    %1 = math.tanh %0 : f32
    cpu.store %1, %z <sizes [12] strides [1]> : memref<12xf32>
  }
  cpu.map [12] {
    %0 = cpu.load %powers <sizes [12] strides [1]> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}
