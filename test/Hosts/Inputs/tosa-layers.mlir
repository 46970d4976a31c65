// The types and layers that the TOSA tests share, written as front ends write them. Images are NHWC, and 2x5x6 unless
// a name says otherwise. fold-and-run.py inlines the layers, and gives each copy weights of its own.

!c2 = tensor<2x5x6x2xf32>
!c3 = tensor<2x5x6x3xf32>
!c4 = tensor<2x5x6x4xf32>
!c6 = tensor<2x5x6x6xf32>
!dynamic3 = tensor<?x5x6x3xf32>
!dynamic4 = tensor<?x5x6x4xf32>
!vector3 = tensor<1x1x1x3xf32>
!vector4 = tensor<1x1x1x4xf32>
!one = tensor<1xf32>

func.func private @avg_pool_c4(%x: !c4) -> !c4 {
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.avg_pool2d %x, %zero, %zero
      {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, acc_type = f32}
      : (!c4, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @batch_norm_1x2x3x3x3(%x: tensor<1x2x3x3x3xf32>) -> tensor<1x2x3x3x3xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x1x3xf32>}> : () -> tensor<1x1x1x1x3xf32>
  %0 = tosa.sub %x, %mean : (tensor<1x2x3x3x3xf32>, tensor<1x1x1x1x3xf32>) -> tensor<1x2x3x3x3xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x1x1x1x3xf32>}> : () -> tensor<1x1x1x1x3xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x1x1x1x3xf32>) -> tensor<1x1x1x1x3xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<1x2x3x3x3xf32>, tensor<1x1x1x1x3xf32>, tensor<1xi8>) -> tensor<1x2x3x3x3xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x1x3xf32>}> : () -> tensor<1x1x1x1x3xf32>
  %3 = tosa.mul %2, %gamma, %shift
      : (tensor<1x2x3x3x3xf32>, tensor<1x1x1x1x3xf32>, tensor<1xi8>) -> tensor<1x2x3x3x3xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x1x3xf32>}> : () -> tensor<1x1x1x1x3xf32>
  %4 = tosa.add %3, %beta : (tensor<1x2x3x3x3xf32>, tensor<1x1x1x1x3xf32>) -> tensor<1x2x3x3x3xf32>
  return %4 : tensor<1x2x3x3x3xf32>
}

func.func private @batch_norm_1x3x3x4x2(%x: tensor<1x3x3x4x2xf32>) -> tensor<1x3x3x4x2xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x1x2xf32>}> : () -> tensor<1x1x1x1x2xf32>
  %0 = tosa.sub %x, %mean : (tensor<1x3x3x4x2xf32>, tensor<1x1x1x1x2xf32>) -> tensor<1x3x3x4x2xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x1x1x1x2xf32>}> : () -> tensor<1x1x1x1x2xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x1x1x1x2xf32>) -> tensor<1x1x1x1x2xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<1x3x3x4x2xf32>, tensor<1x1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x3x4x2xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x1x2xf32>}> : () -> tensor<1x1x1x1x2xf32>
  %3 = tosa.mul %2, %gamma, %shift
      : (tensor<1x3x3x4x2xf32>, tensor<1x1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x3x4x2xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x1x2xf32>}> : () -> tensor<1x1x1x1x2xf32>
  %4 = tosa.add %3, %beta : (tensor<1x3x3x4x2xf32>, tensor<1x1x1x1x2xf32>) -> tensor<1x3x3x4x2xf32>
  return %4 : tensor<1x3x3x4x2xf32>
}

func.func private @batch_norm_1x3x5(%x: tensor<1x3x5xf32>) -> tensor<1x3x5xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x3x1xf32>}> : () -> tensor<1x3x1xf32>
  %0 = tosa.sub %x, %mean : (tensor<1x3x5xf32>, tensor<1x3x1xf32>) -> tensor<1x3x5xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x3x1xf32>}> : () -> tensor<1x3x1xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<1x3x5xf32>, tensor<1x3x1xf32>, tensor<1xi8>) -> tensor<1x3x5xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x3x1xf32>}> : () -> tensor<1x3x1xf32>
  %3 = tosa.mul %2, %gamma, %shift : (tensor<1x3x5xf32>, tensor<1x3x1xf32>, tensor<1xi8>) -> tensor<1x3x5xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x3x1xf32>}> : () -> tensor<1x3x1xf32>
  %4 = tosa.add %3, %beta : (tensor<1x3x5xf32>, tensor<1x3x1xf32>) -> tensor<1x3x5xf32>
  return %4 : tensor<1x3x5xf32>
}

func.func private @batch_norm_1x4x5(%x: tensor<1x4x5xf32>) -> tensor<1x4x5xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x1xf32>}> : () -> tensor<1x4x1xf32>
  %0 = tosa.sub %x, %mean : (tensor<1x4x5xf32>, tensor<1x4x1xf32>) -> tensor<1x4x5xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x4x1xf32>}> : () -> tensor<1x4x1xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x4x1xf32>) -> tensor<1x4x1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<1x4x5xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> tensor<1x4x5xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x1xf32>}> : () -> tensor<1x4x1xf32>
  %3 = tosa.mul %2, %gamma, %shift : (tensor<1x4x5xf32>, tensor<1x4x1xf32>, tensor<1xi8>) -> tensor<1x4x5xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x1xf32>}> : () -> tensor<1x4x1xf32>
  %4 = tosa.add %3, %beta : (tensor<1x4x5xf32>, tensor<1x4x1xf32>) -> tensor<1x4x5xf32>
  return %4 : tensor<1x4x5xf32>
}

func.func private @batch_norm_2x10x12x4(%x: tensor<2x10x12x4xf32>) -> tensor<2x10x12x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (tensor<2x10x12x4xf32>, !vector4) -> tensor<2x10x12x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x10x12x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x10x12x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x10x12x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x10x12x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (tensor<2x10x12x4xf32>, !vector4) -> tensor<2x10x12x4xf32>
  return %4 : tensor<2x10x12x4xf32>
}

func.func private @batch_norm_2x11x13x4(%x: tensor<2x11x13x4xf32>) -> tensor<2x11x13x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (tensor<2x11x13x4xf32>, !vector4) -> tensor<2x11x13x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x11x13x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x11x13x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x11x13x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x11x13x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (tensor<2x11x13x4xf32>, !vector4) -> tensor<2x11x13x4xf32>
  return %4 : tensor<2x11x13x4xf32>
}

func.func private @batch_norm_2x13x8x4(%x: tensor<2x13x8x4xf32>) -> tensor<2x13x8x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (tensor<2x13x8x4xf32>, !vector4) -> tensor<2x13x8x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x13x8x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x13x8x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x13x8x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x13x8x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (tensor<2x13x8x4xf32>, !vector4) -> tensor<2x13x8x4xf32>
  return %4 : tensor<2x13x8x4xf32>
}

func.func private @batch_norm_2x1x6x4(%x: tensor<2x1x6x4xf32>) -> tensor<2x1x6x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (tensor<2x1x6x4xf32>, !vector4) -> tensor<2x1x6x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x1x6x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x1x6x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x1x6x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x1x6x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (tensor<2x1x6x4xf32>, !vector4) -> tensor<2x1x6x4xf32>
  return %4 : tensor<2x1x6x4xf32>
}

func.func private @batch_norm_2x30x4(%x: tensor<2x30x4xf32>) -> tensor<2x30x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %0 = tosa.sub %x, %mean : (tensor<2x30x4xf32>, tensor<1x1x4xf32>) -> tensor<2x30x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x30x4xf32>, tensor<1x1x4xf32>, tensor<1xi8>) -> tensor<2x30x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x30x4xf32>, tensor<1x1x4xf32>, tensor<1xi8>) -> tensor<2x30x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %4 = tosa.add %3, %beta : (tensor<2x30x4xf32>, tensor<1x1x4xf32>) -> tensor<2x30x4xf32>
  return %4 : tensor<2x30x4xf32>
}

func.func private @batch_norm_2x3x3x4(%x: tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (tensor<2x3x3x4xf32>, !vector4) -> tensor<2x3x3x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x3x3x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x3x3x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x3x3x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x3x3x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (tensor<2x3x3x4xf32>, !vector4) -> tensor<2x3x3x4xf32>
  return %4 : tensor<2x3x3x4xf32>
}

func.func private @batch_norm_2x4x3x6(%x: tensor<2x4x3x6xf32>) -> tensor<2x4x3x6xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %0 = tosa.sub %x, %mean : (tensor<2x4x3x6xf32>, tensor<1x1x1x6xf32>) -> tensor<2x4x3x6xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x1x1x6xf32>) -> tensor<1x1x1x6xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x4x3x6xf32>, tensor<1x1x1x6xf32>, tensor<1xi8>) -> tensor<2x4x3x6xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x4x3x6xf32>, tensor<1x1x1x6xf32>, tensor<1xi8>) -> tensor<2x4x3x6xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %4 = tosa.add %3, %beta : (tensor<2x4x3x6xf32>, tensor<1x1x1x6xf32>) -> tensor<2x4x3x6xf32>
  return %4 : tensor<2x4x3x6xf32>
}

func.func private @batch_norm_2x4x5x6_dynamic(%x: tensor<?x4x5x6xf32>) -> tensor<?x4x5x6xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
  %0 = tosa.sub %x, %mean : (tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x5x6xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<?x4x5x6xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
  %3 = tosa.mul %2, %gamma, %shift : (tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<?x4x5x6xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x1x1xf32>}> : () -> tensor<1x4x1x1xf32>
  %4 = tosa.add %3, %beta : (tensor<?x4x5x6xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x5x6xf32>
  return %4 : tensor<?x4x5x6xf32>
}

func.func private @batch_norm_2x5x4(%x: tensor<2x5x4xf32>) -> tensor<2x5x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %0 = tosa.sub %x, %mean : (tensor<2x5x4xf32>, tensor<1x1x4xf32>) -> tensor<2x5x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x5x4xf32>, tensor<1x1x4xf32>, tensor<1xi8>) -> tensor<2x5x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x5x4xf32>, tensor<1x1x4xf32>, tensor<1xi8>) -> tensor<2x5x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %4 = tosa.add %3, %beta : (tensor<2x5x4xf32>, tensor<1x1x4xf32>) -> tensor<2x5x4xf32>
  return %4 : tensor<2x5x4xf32>
}

func.func private @batch_norm_c3(%x: !c3) -> !c3 {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %0 = tosa.sub %x, %mean : (!c3, !vector3) -> !c3
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector3}> : () -> !vector3
  %1 = tosa.rsqrt %variance : (!vector3) -> !vector3
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (!c3, !vector3, tensor<1xi8>) -> !c3
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %3 = tosa.mul %2, %gamma, %shift : (!c3, !vector3, tensor<1xi8>) -> !c3
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %4 = tosa.add %3, %beta : (!c3, !vector3) -> !c3
  return %4 : !c3
}

func.func private @batch_norm_c3_dynamic(%x: !dynamic3) -> !dynamic3 {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %0 = tosa.sub %x, %mean : (!dynamic3, !vector3) -> !dynamic3
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector3}> : () -> !vector3
  %1 = tosa.rsqrt %variance : (!vector3) -> !vector3
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (!dynamic3, !vector3, tensor<1xi8>) -> !dynamic3
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %3 = tosa.mul %2, %gamma, %shift : (!dynamic3, !vector3, tensor<1xi8>) -> !dynamic3
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %4 = tosa.add %3, %beta : (!dynamic3, !vector3) -> !dynamic3
  return %4 : !dynamic3
}

func.func private @batch_norm_c4(%x: !c4) -> !c4 {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (!c4, !vector4) -> !c4
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  %gamma = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (!c4, !vector4) -> !c4
  return %4 : !c4
}

func.func private @batch_norm_c6(%x: !c6) -> !c6 {
  %mean = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %0 = tosa.sub %x, %mean : (!c6, tensor<1x1x1x6xf32>) -> !c6
  %variance = "tosa.const"() <{values = dense_resource<positive> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %1 = tosa.rsqrt %variance : (tensor<1x1x1x6xf32>) -> tensor<1x1x1x6xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (!c6, tensor<1x1x1x6xf32>, tensor<1xi8>) -> !c6
  %gamma = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %3 = tosa.mul %2, %gamma, %shift : (!c6, tensor<1x1x1x6xf32>, tensor<1xi8>) -> !c6
  %beta = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x1x6xf32>}> : () -> tensor<1x1x1x6xf32>
  %4 = tosa.add %3, %beta : (!c6, tensor<1x1x1x6xf32>) -> !c6
  return %4 : !c6
}

func.func private @conv1x1_2_to_4(%x: !c2) -> !c4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x2xf32>}> : () -> tensor<4x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c2, tensor<4x1x1x2xf32>, tensor<4xf32>, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @conv1x1_3_to_1(%x: !c3) -> tensor<2x5x6x1xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %bias = "tosa.const"() <{values = dense_resource<random> : !one}> : () -> !one
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, !vector3, !one, !one, !one) -> tensor<2x5x6x1xf32>
  return %0 : tensor<2x5x6x1xf32>
}

func.func private @conv1x1_3_to_2(%x: !c3) -> !c2 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<2x1x1x3xf32>}> : () -> tensor<2x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<2xf32>}> : () -> tensor<2xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<2x1x1x3xf32>, tensor<2xf32>, !one, !one) -> !c2
  return %0 : !c2
}

func.func private @conv1x1_3_to_3_dynamic(%x: !dynamic3) -> !dynamic3 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<3x1x1x3xf32>}> : () -> tensor<3x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<3xf32>}> : () -> tensor<3xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!dynamic3, tensor<3x1x1x3xf32>, tensor<3xf32>, !one, !one) -> !dynamic3
  return %0 : !dynamic3
}

func.func private @conv1x1_3_to_4(%x: !c3) -> !c4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x3xf32>}> : () -> tensor<4x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x1x1x3xf32>, tensor<4xf32>, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @conv1x1_3_to_4_on_2x1x1(%x: tensor<2x1x1x3xf32>) -> tensor<2x1x1x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x3xf32>}> : () -> tensor<4x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<2x1x1x3xf32>, tensor<4x1x1x3xf32>, tensor<4xf32>, !one, !one) -> tensor<2x1x1x4xf32>
  return %0 : tensor<2x1x1x4xf32>
}

func.func private @conv1x1_3_to_4_on_2x7x8(%x: tensor<2x7x8x3xf32>) -> tensor<2x7x8x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x3xf32>}> : () -> tensor<4x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<2x7x8x3xf32>, tensor<4x1x1x3xf32>, tensor<4xf32>, !one, !one) -> tensor<2x7x8x4xf32>
  return %0 : tensor<2x7x8x4xf32>
}

func.func private @conv1x1_3_to_4_one_bias(%x: !c3) -> !c4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x3xf32>}> : () -> tensor<4x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : !one}> : () -> !one
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x1x1x3xf32>, !one, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @conv1x1_3_to_6(%x: !c3) -> !c6 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<6x1x1x3xf32>}> : () -> tensor<6x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<6xf32>}> : () -> tensor<6xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<6x1x1x3xf32>, tensor<6xf32>, !one, !one) -> !c6
  return %0 : !c6
}

func.func private @conv3x3_3_to_3_dynamic(%x: !dynamic3) -> !dynamic3 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<3x3x3x3xf32>}> : () -> tensor<3x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<3xf32>}> : () -> tensor<3xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!dynamic3, tensor<3x3x3x3xf32>, tensor<3xf32>, !one, !one) -> !dynamic3
  return %0 : !dynamic3
}

func.func private @conv3x3_3_to_4(%x: !c3) -> !c4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x3x3x3xf32>, tensor<4xf32>, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @conv3x3_3_to_4_dilated(%x: !c3) -> !c4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 2, 2, 2, 2>, stride = array<i64: 1, 1>, dilation = array<i64: 2, 2>}
      : (!c3, tensor<4x3x3x3xf32>, tensor<4xf32>, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @conv3x3_3_to_4_dynamic(%x: !dynamic3) -> !dynamic4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!dynamic3, tensor<4x3x3x3xf32>, tensor<4xf32>, !one, !one) -> !dynamic4
  return %0 : !dynamic4
}

func.func private @conv3x3_3_to_6(%x: !c3) -> !c6 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<6x3x3x3xf32>}> : () -> tensor<6x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<6xf32>}> : () -> tensor<6xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<6x3x3x3xf32>, tensor<6xf32>, !one, !one) -> !c6
  return %0 : !c6
}

func.func private @conv5x5_3_to_4(%x: !c3) -> !c4 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x5x5x3xf32>}> : () -> tensor<4x5x5x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 2, 2, 2, 2>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x5x5x3xf32>, tensor<4xf32>, !one, !one) -> !c4
  return %0 : !c4
}

func.func private @max_pool_c2(%x: !c2) -> !c2 {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (!c2) -> !c2
  return %0 : !c2
}

func.func private @max_pool_c4(%x: !c4) -> !c4 {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (!c4) -> !c4
  return %0 : !c4
}

func.func private @positive_batch_norm_2x1x6x4(%x: tensor<2x1x6x4xf32>) -> tensor<2x1x6x4xf32> {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (tensor<2x1x6x4xf32>, !vector4) -> tensor<2x1x6x4xf32>
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (tensor<2x1x6x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x1x6x4xf32>
  %gamma = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (tensor<2x1x6x4xf32>, !vector4, tensor<1xi8>) -> tensor<2x1x6x4xf32>
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (tensor<2x1x6x4xf32>, !vector4) -> tensor<2x1x6x4xf32>
  return %4 : tensor<2x1x6x4xf32>
}

func.func private @positive_batch_norm_c4(%x: !c4) -> !c4 {
  %mean = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %0 = tosa.sub %x, %mean : (!c4, !vector4) -> !c4
  %variance = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %1 = tosa.rsqrt %variance : (!vector4) -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  %gamma = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %gamma, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  %beta = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %4 = tosa.add %3, %beta : (!c4, !vector4) -> !c4
  return %4 : !c4
}
