// RUN: nn-opt --verify-diagnostics --split-input-file %s

func.func @softmax(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{axis 3 is out of range for rank 3}}
  %0 = nn.softmax %x axes = [3] : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @log_softmax(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{lists axis 1 twice}}
  %0 = nn.log_softmax %x axes = [1, 1] : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @layer_norm(%x: tensor<2x6x4xf32>, %a: tensor<4xf32>) {
  // expected-error @below {{axis -1 is out of range}}
  %0 = nn.layer_norm %x, %a axis = -1 : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @layer_norm(%x: tensor<2x6x4xf32>, %a: tensor<4xf32>, %b: tensor<6xf32>) {
  // expected-error @below {{cannot broadcast a bias of 6 to 2x6x4}}
  %0 = nn.layer_norm %x, %a, %b axis = 2 : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @rms_norm(%x: tensor<4xf32>, %a: tensor<2x6x4xf32>) {
  // expected-error @below {{cannot broadcast a scale of 2x6x4 to 4}}
  %0 = nn.rms_norm %x, %a axis = 0 : (tensor<4xf32>, tensor<2x6x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @instance_norm(%x: tensor<6xf32>, %a: tensor<6xf32>, %b: tensor<6xf32>) {
  // expected-error @below {{input needs a batch and a channel axis}}
  %0 = nn.instance_norm %x, %a, %b : (tensor<6xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  return
}

// -----

func.func @instance_norm(%x: tensor<2x6x4xf32>, %a: tensor<4xf32>, %b: tensor<6xf32>) {
  // expected-error @below {{scale has 4 values, but there are 6 channels}}
  %0 = nn.instance_norm %x, %a, %b : (tensor<2x6x4xf32>, tensor<4xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @group_norm(%x: tensor<2x6x4xf32>, %a: tensor<6xf32>, %b: tensor<6xf32>) {
  // expected-error @below {{cannot divide 6 channels into 4 groups}}
  %0 = nn.group_norm %x, %a, %b groups = 4 : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @group_norm(%x: tensor<2x6x4xf32>, %a: tensor<6xf32>, %b: tensor<6xf32>) {
  // expected-error @below {{cannot divide 6 channels into 0 groups}}
  %0 = nn.group_norm %x, %a, %b groups = 0 : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @group_norm(%x: tensor<2x6x4xf32>, %a: tensor<6xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{bias has 2 values, but there are 6 channels}}
  %0 = nn.group_norm %x, %a, %b groups = 2 : (tensor<2x6x4xf32>, tensor<6xf32>, tensor<2xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{needs either a size or a scale for each axis}}
  %0 = nn.resize %x axes = [2] sizes = [8] scales = [2.0] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{needs either a size or a scale for each axis}}
  %0 = nn.resize %x axes = [1, 2] sizes = [8] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{needs sizes to keep the aspect ratio}}
  %0 = nn.resize %x axes = [2] aspect_ratio = not_larger scales = [2.0] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{cannot resize to 0}}
  %0 = nn.resize %x axes = [2] sizes = [0] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{scales must be finite and positive}}
  %0 = nn.resize %x axes = [2] scales = [-1.0] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{but the limit is 2^40 elements}}
  %0 = nn.resize %x axes = [2] scales = [1.0e38] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{would leave axis 2 empty}}
  %0 = nn.resize %x axes = [2] scales = [0.1] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<0x1x1xf32>) {
  // expected-error @below {{cannot resize the empty axis 0}}
  %0 = nn.resize %x axes = [0] sizes = [2] : (tensor<0x1x1xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{can only have a roi for tf_crop_and_resize}}
  %0 = nn.resize %x axes = [2] sizes = [8] roi = [0.0, 1.0] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{needs a roi with a finite start and end}}
  %0 = nn.resize %x axes = [2] coordinates = tf_crop_and_resize sizes = [8] roi = [0.0] : (tensor<2x6x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @resize(%x: tensor<2x6x4xf32>) {
  // expected-error @below {{result is declared as 2x6x4, but its shape is 2x6x6}}
  %0 = nn.resize %x axes = [2] scales = [1.7] : (tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @quantize(%x: tensor<2x6x4xf32>, %a: tensor<f32>, %b: tensor<ui8>) {
  // expected-error @below {{has a zero point of 'ui8' for integers of 'i8'}}
  %0 = nn.quantize %x, %a, %b : (tensor<2x6x4xf32>, tensor<f32>, tensor<ui8>) -> tensor<2x6x4xi8>
  return
}

// -----

func.func @quantize(%x: tensor<2x6x4xf32>, %a: tensor<4xf32>) {
  // expected-error @below {{scale has 4 values, but there are 6 channels}}
  %0 = nn.quantize %x, %a : (tensor<2x6x4xf32>, tensor<4xf32>) -> tensor<2x6x4xi8>
  return
}

// -----

func.func @dequantize(%x: tensor<2x6x4xi8>, %a: tensor<4xf32>) {
  // expected-error @below {{axis 3 is out of range}}
  %0 = nn.dequantize %x, %a axis = 3 : (tensor<2x6x4xi8>, tensor<4xf32>) -> tensor<2x6x4xf32>
  return
}

// -----

func.func @dequantize(%x: tensor<2x6x4xi8>, %a: tensor<2x6x4xf32>) {
  // expected-error @below {{scale must be one value or a vector, but is 2x6x4}}
  %0 = nn.dequantize %x, %a : (tensor<2x6x4xi8>, tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
  return
}
