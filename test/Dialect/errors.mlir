// RUN: nn-opt --verify-diagnostics --split-input-file %s

func.func @conv_rank(%x: tensor<1x2xf32>, %w: tensor<3x2xf32>) {
  // expected-error @below {{input must have 1 to 3 spatial axes, but is 1x2}}
  %0 = nn.conv %x, %w : (tensor<1x2xf32>, tensor<3x2xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @conv_channels(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{input has 4 channels, but the filter takes 8}}
  %0 = nn.conv %a, %b groups = 2 : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_groups(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{cannot divide a filter of 6x4x3 into 4 groups}}
  %0 = nn.conv %a, %b groups = 4 : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_no_groups(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{groups must be at least 1, but is 0}}
  %0 = nn.conv %a, %b groups = 0 : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @depthwise_groups(%a: tensor<1x4x5xf32>, %b: tensor<3x4x2xf32>) {
  // expected-error @below {{cannot divide a filter of 3x4x2 into 2 groups}}
  %0 = nn.conv %a, %b filter_layout = hwim groups = 2 : (tensor<1x4x5xf32>, tensor<3x4x2xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @depthwise_leading_one(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{a 1hwo filter must start with 1}}
  %0 = nn.conv %a, %b filter_layout = "1hwo" : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @depthwise_dynamic_channels(%a: tensor<1x?x5xf32>, %b: tensor<1x3x4xf32>) {
  // expected-error @below {{a 1hwo filter needs a static channel count}}
  %0 = nn.conv %a, %b filter_layout = "1hwo" : (tensor<1x?x5xf32>, tensor<1x3x4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_dynamic_filter(%a: tensor<1x4x5xf32>, %b: tensor<6x4x?xf32>) {
  // expected-error @below {{filter must have 3 static sizes of at least 1, but is 6x4x?}}
  %0 = nn.conv %a, %b : (tensor<1x4x5xf32>, tensor<6x4x?xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_bias(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>, %c: tensor<4xf32>) {
  // expected-error @below {{bias has 4 values, but there are 6 channels}}
  %0 = nn.conv %a, %b, %c : (tensor<1x4x5xf32>, tensor<6x4x3xf32>, tensor<4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_stride(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{strides must be between 1 and 1048576, but one is 0}}
  %0 = nn.conv %a, %b strides = [0] : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_pads(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{pads has 1 values, but needs 2}}
  %0 = nn.conv %a, %b pads = [1] : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_two_paddings(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{cannot have both pads and padding = valid}}
  %0 = nn.conv %a, %b pads = [1, 1] padding = valid : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_rounding(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{rounding must be floor or ceil}}
  %0 = nn.conv %a, %b rounding = onnx : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_too_small(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{input size 5 along axis 2 is too small for an effective kernel of 7}}
  %0 = nn.conv %a, %b dilations = [3] : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @conv_result(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{result is declared as 1x6x5, but its shape is 1x6x3}}
  %0 = nn.conv %a, %b : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<1x6x5xf32>
  return
}

// -----

func.func @conv_types(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf16>) {
  // expected-error @below {{requires the same element type}}
  %0 = nn.conv %a, %b : (tensor<1x4x5xf32>, tensor<6x4x3xf16>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @output_padding(%a: tensor<1x4x5xf32>, %b: tensor<4x6x3xf32>) {
  // expected-error @below {{output_padding has 2 values, but needs 1}}
  %0 = nn.conv_transpose %a, %b output_padding = [1, 1] : (tensor<1x4x5xf32>, tensor<4x6x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @pool_kernel(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{kernel has 2 values, but needs 1}}
  %0 = nn.max_pool %a kernel = [2, 2] : (tensor<1x4x5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @norm_axis(%a: tensor<1x4x5xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{axis 3 is out of range for rank 3}}
  %0 = nn.batch_norm %a mean = %b variance = %b axis = 3 : (tensor<1x4x5xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @norm_length(%a: tensor<1x4x5xf32>, %b: tensor<4xf32>, %c: tensor<5xf32>) {
  // expected-error @below {{beta has 5 values, but there are 4 channels}}
  %0 = nn.batch_norm %a mean = %b variance = %b beta = %c : (tensor<1x4x5xf32>, tensor<4xf32>, tensor<4xf32>, tensor<5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @norm_epsilon(%a: tensor<1x4x5xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{epsilon must be finite and not negative}}
  %0 = nn.batch_norm %a mean = %b variance = %b epsilon = -1.0 : (tensor<1x4x5xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @dense_inner(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @below {{cannot multiply rows of 3 values with columns of 4}}
  %0 = nn.dense %a, %b transpose_weights : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @dense_bias(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2xf32>) {
  // expected-error @below {{cannot broadcast a bias of 2 to 2x4}}
  %0 = nn.dense %a, %b, %c : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<2xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @dense_rank(%a: tensor<1x4x5xf32>, %b: tensor<5x4xf32>) {
  // expected-error @below {{input and weights must be matrices}}
  %0 = nn.dense %a, %b : (tensor<1x4x5xf32>, tensor<5x4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @matmul_scalar(%a: tensor<1x4x5xf32>, %b: tensor<f32>) {
  // expected-error @below {{cannot multiply a scalar}}
  %0 = nn.matmul %a, %b : (tensor<1x4x5xf32>, tensor<f32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @broadcast(%a: tensor<1x4x5xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{cannot broadcast 1x4x5 with 4}}
  %0 = nn.add %a, %b : (tensor<1x4x5xf32>, tensor<4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @integer_activation(%a: tensor<2xi32>) {
  // expected-error @below {{can only fuse an activation on floats}}
  %0 = nn.add %a, %a activation = relu : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @bias_add_length(%a: tensor<1x4x5xf32>, %b: tensor<4xf32>) {
  // expected-error @below {{bias has 4 values, but there are 5 channels}}
  %0 = nn.bias_add %a, %b layout = channels_last : (tensor<1x4x5xf32>, tensor<4xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @bias_add_rank(%a: tensor<4xf32>) {
  // expected-error @below {{input needs a batch and a channel axis}}
  %0 = nn.bias_add %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @add_n_bias(%a: tensor<1x4x5xf32>, %b: tensor<5xf32>) {
  // expected-error @below {{bias has 5 values, but there are 4 channels and 20 elements in a sample}}
  %0 = nn.add_n %a bias = %b : (tensor<1x4x5xf32>, tensor<5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @mean_axes(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{lists axis 1 twice}}
  %0 = nn.mean %a axes = [1, 1] : (tensor<1x4x5xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @reshape_count(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{cannot reshape 1x4x5 to [3, -1]}}
  %0 = nn.reshape %a shape = [3, -1] : (tensor<1x4x5xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_open(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{shape has more than one -1}}
  %0 = nn.reshape %a shape = [-1, -1] : (tensor<1x4x5xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @transpose_axes(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{permutation has 2 axes, but the input has 3}}
  %0 = nn.transpose %a permutation = [1, 0] : (tensor<1x4x5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @concat_shapes(%a: tensor<1x4x5xf32>, %b: tensor<6x4x3xf32>) {
  // expected-error @below {{inputs differ in shape: 1x4x5 and 6x4x3}}
  %0 = nn.concat %a, %b axis = 0 : (tensor<1x4x5xf32>, tensor<6x4x3xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @split_sizes(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{sizes add up to 3, but the axis has 4}}
  %0 = nn.split %a axis = 1 sizes = [3] : (tensor<1x4x5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @slice_step(%a: tensor<1x4x5xf32>) {
  // expected-error @below {{has a step of 0}}
  %0 = nn.slice %a axes = [1] starts = [0] ends = [2] steps = [0] : (tensor<1x4x5xf32>) -> tensor<?x?x?xf32>
  return
}

// -----

func.func @negative_pad(%a: tensor<4xf32>) {
  // expected-error @below {{has a pad of -1}}
  %0 = nn.pad %a pads = [-1, 0] : (tensor<4xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @identity_shape(%a: tensor<4xf32>) {
  // expected-error @below {{cannot turn 'tensor<4xf32>' into 'tensor<5xf32>'}}
  %0 = nn.identity %a : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @too_many_elements(%a: tensor<4294967296x4294967296xf32>) {
  // expected-error @below {{but the limit is 2^40 elements}}
  %0 = nn.relu %a : (tensor<4294967296x4294967296xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @short_resource() {
  // expected-error @below {{resource 'short' holds 4 bytes, but its type needs 16}}
  %0 = nn.constant dense_resource<short> : tensor<4xf32>
  return
}
{-# dialect_resources: {builtin: {short: "0x040000000000803F"}} #-}
