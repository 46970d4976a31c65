module {
  func.func @main(%arg0: tensor<1x3x6x6xf32> {nn.name = "image"}) -> (tensor<1x7xf32> {nn.name = "scores"}) attributes {onnx.graph = dense_resource<onnx_graph> : tensor<64xi8>, onnx.model = dense_resource<onnx_model> : tensor<8xi8>, onnx.opset = 17 : i64} {
    %0 = nn.constant {onnx.outputs = ["w"]} dense_resource<w> : tensor<4x3x3x3xf32>
    %1 = nn.constant {onnx.outputs = ["b"]} dense<[0.224638522, 2.55003452, 1.49865472, 1.49673712]> : tensor<4xf32>
    %2 = nn.constant {onnx.outputs = ["gamma"]} dense<[1.500000e+00, -5.000000e-01, 7.500000e-01, -2.000000e+00]> : tensor<4xf32>
    %3 = nn.constant {onnx.outputs = ["beta"]} dense<[-2.03950381, -0.340316623, -0.60861063, 0.532721579]> : tensor<4xf32>
    %4 = nn.constant {onnx.outputs = ["mean"]} dense<[-2.27902651, 1.17449868, 1.06698334, -1.30207086]> : tensor<4xf32>
    %5 = nn.constant {onnx.outputs = ["var"]} dense<[5.000000e-01, 1.000000e+00, 2.000000e+00, 1.500000e+00]> : tensor<4xf32>
    %6 = nn.constant {onnx.outputs = ["scales"]} dense<[1.000000e+00, 1.000000e+00, 2.000000e+00, 2.000000e+00]> : tensor<4xf32>
    %7 = nn.constant {onnx.outputs = ["ig"]} dense<[1.000000e+00, -2.000000e+00, 5.000000e-01, 1.500000e+00]> : tensor<4xf32>
    %8 = nn.constant {onnx.outputs = ["ib"]} dense<[-0.978548526, -8.011720e-01, 4.329590e-02, 0.640971065]> : tensor<4xf32>
    %9 = nn.constant {onnx.outputs = ["lg"]} dense<[2.04788613, -0.197445437, 0.767502546, 0.155417815, 1.75992632, 0.742157876, 1.36855042, -1.07767522, -0.192240715, -0.81377244, 1.50494742, 0.65763992, -0.305144429, -0.452467889, 0.484664887, -0.701495528]> : tensor<16xf32>
    %10 = nn.constant {onnx.outputs = ["lb"]} dense<[-0.930588901, 0.481274486, 2.46313214, -0.246133551, -0.555865765, -1.17115688, -1.33501101, 0.524983227, 8.508030e-01, 0.00917472131, 0.332575977, 0.11591658, 0.138654843, -1.52615905, -0.45811826, 0.111479305]> : tensor<16xf32>
    %11 = nn.constant {onnx.outputs = ["fc"]} dense_resource<fc> : tensor<7x16xf32>
    %12 = nn.constant {onnx.outputs = ["fb"]} dense<[0.0284618326, 0.836525976, 0.593603253, -0.100575268, 0.726072728, 1.28569734, 0.234571323]> : tensor<7xf32>
    %13 = nn.conv %arg0, %0, %1 strides = [2, 2] pads = [1, 1, 1, 1] {onnx.name = "conv", onnx.op = "Conv", onnx.outputs = ["conv"], onnx.settings = {pads = array<i64: 1, 1, 1, 1>, strides = array<i64: 2, 2>}} : (tensor<1x3x6x6xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<1x4x3x3xf32>
    %14 = nn.batch_norm %13 mean = %4 variance = %5 gamma = %2 beta = %3 epsilon = 9.9999997473787516E-6 {onnx.name = "bn", onnx.op = "BatchNormalization", onnx.outputs = ["bn"]} : (tensor<1x4x3x3xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x3x3xf32>
    %15 = nn.opaque "Sigmoid" (%14) {onnx.name = "gate", onnx.outputs = ["gate"]} : (tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32>
    %16 = nn.mul %14, %15 {onnx.name = "silu", onnx.op = "Mul", onnx.outputs = ["silu"]} : (tensor<1x4x3x3xf32>, tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32>
    %17 = nn.opaque "Resize" (%16, %6) with {mode = "linear"} {onnx.absent = array<i64: 1>, onnx.name = "up", onnx.outputs = ["up"]} : (tensor<1x4x3x3xf32>, tensor<4xf32>) -> tensor<1x4x6x6xf32>
    %18 = nn.opaque "InstanceNormalization" (%17, %7, %8) {onnx.name = "instance_norm", onnx.outputs = ["in"]} : (tensor<1x4x6x6xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x6x6xf32>
    %19 = nn.max_pool %18 kernel = [3, 3] strides = [3, 3] {onnx.name = "pool", onnx.op = "MaxPool", onnx.outputs = ["pool"], onnx.settings = {kernel_shape = array<i64: 3, 3>, strides = array<i64: 3, 3>}} : (tensor<1x4x6x6xf32>) -> tensor<1x4x2x2xf32>
    %20 = nn.reshape %19 shape = [1, 16] {onnx.name = "flatten", onnx.op = "Flatten", onnx.outputs = ["flat"]} : (tensor<1x4x2x2xf32>) -> tensor<1x16xf32>
    %21 = nn.opaque "LayerNormalization" (%20, %9, %10) {onnx.name = "layer_norm", onnx.outputs = ["ln"]} : (tensor<1x16xf32>, tensor<16xf32>, tensor<16xf32>) -> tensor<1x16xf32>
    %22 = nn.dense %21, %11, %12 transpose_weights {onnx.name = "fc", onnx.op = "Gemm", onnx.outputs = ["logits"], onnx.settings = {transB = 1 : i64}} : (tensor<1x16xf32>, tensor<7x16xf32>, tensor<7xf32>) -> tensor<1x7xf32>
    %23 = nn.opaque "Softmax" (%22) {onnx.name = "softmax", onnx.outputs = ["scores"]} : (tensor<1x7xf32>) -> tensor<1x7xf32>
    return %23 : tensor<1x7xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      onnx_graph: "0x0100000012036E65745A1F0A05696D61676512160A14080112100A0208010A0208030A0208060A02080662180A0673636F726573120E0A0C080112080A0208010A020807",
      onnx_model: "0x01000000080842040A001011",
      w: "0x040000008F282E3F5B155ABF09B60E3E77CC41BE19811ABE562E93BD455F2CBF1F559EBDBDA993BE04C88D3F12239A3DB3BAF0BD8B06C0BDC80664BE3B14B4BEB66405BE0881243E44DAA2BD1E75A33EF46588BD557D043CF9E8033F0C103A3E90732CBEDBA279BDCF7F383EA520253F910FB8BDF744A6BDC00FAB3E074A97BECF25C7BDB79E963EC317463ED0E6F93C9DBA643E255671BF944DAE3E85C7A3BE8F630EBF65B8BC3D8C1E6F3E5FD017BEE4B4B7BE2AAD0E3C0B0990BC85E3EF3E811D7F3EBD4F843DFFB7BD3EC14D8CBD2B059EBECB5B473EFCD6463E13A892BD6E9985BE8C6F9C3DF4CF54BF05906B3E6AB8273E61D90BBF3689A73C288AA4BE7E3B813E10952DBFE0129CBE0C34723EEF5BC53E592638BF63FF29BEABEDDF3D1FF24FBE11BC073F7D4DCBBEF306F23D89EDB2BE75F3EF3E397DECBB801FFEBD539E12BF0A840F3F6679803EB59B803ECB32C23EC467EE3D38325ABE139388BE459188BE60D3E93E073DF9BE908F4BBE714DDBBD0557993DCC62443EE12DD5BEB9A013BF5BDCC0BA691DCF3E5F34813EB537933DF782D8BD4D2EC83DE31DA6BD4D788B3EEF9587BE4348373D774017BD7877393E",
      fc: "0x040000009E7D48BE99EEF3BDDCB151BE13C0AABD4E655A3E4D2BD0BD47901DBDD94F503EA90F253E90FCD83E82CA05BF1C5B5B3EF1EDF6BDA7EC093DC774563E0AA88A3E7209853E4AD41E3D6D09CE3EFFE190BD905D10BD48A24C3EBE260DBE4A4C0A3F5C75823EA03C0B3F91D1D9BB2F24C4BDA20E2B3D350D3C3EA96116BE4468C23D21A989BBA9CECE3ED3A629BEA1E8853E3ED424BE1FEC75BE2FD635BE035898BEDEDC153D5B00843E2942283DC5D31F3E16EBD03EE8408A3DA4D8473DDBD48CBDE2DACDBE407E423EB2D3E0BECE15273ED79F6ABB603A903E22CB8ABC3FBD52BE0440B73DA36B0FBEBF4C39BDB4802B3C66C709BD625541BD1D1B55BE49AC41BD93DA08BFAA1B21BDE65999BECD648F3EF68CA23E36BBF9BE1165143D8B6501BDC7FA85BE6C1A083E9262ECBDB040E2BED88988BDAACF17BD81F8D93C0B999DBE449D1D3EEA463C3E78AA92BEC2AA28BEE487A4BC7BE010BE5A33DF3E805F553DC15A81BE82C149BEEF656BBC0AEE123FEC8A36BD2E89023D7A98033E185B24BC59F6113F051208BE19843E3EDA49243DBA061F3E3D9C96BE8451E23E6AE3F8BCC7EE0B3C9B5A6FBE4FCD3ABEFF71103E428B7C3E4DD5403E8ABF9A3EBFE8363E"
    }
  }
#-}

