//===- AttributeTypes.cpp - The types of ONNX's attributes ----------------===//
//
// Among the operators that are interpreted, an attribute's name tells its type.
// Only `value` and `seed` have two.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/AttributeTypes.h"

#include "Conversion/ONNXToNN/Converter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::onnxio {

namespace {
struct AttributeType {
  StringRef description;
  bool (*holds)(Attribute);
  StringRef names;
};
} // namespace

template <typename... Kinds>
static bool isAttributeOf(Attribute value) {
  return isa<Kinds...>(value);
}

static bool isI64Attribute(Attribute value) {
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && integer.getType().isSignlessInteger(64);
}

static bool isStringList(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  return list && llvm::all_of(list, llvm::IsaPred<StringAttr>);
}

/// Null if the name is not known.
static const AttributeType *findAttributeType(StringRef name) {
  static const AttributeType types[] = {
      {"an integer", isI64Attribute,
       "align_corners allowzero antialias axis batch_axis batch_dims bits "
       "block_size blocksize broadcast ceil_mode center_point_box chunk_size "
       "channels_last opset count_include_pad detect_negative detect_positive "
       "dilation dtype end "
       "exclude_outside exclusive fmod group group_size hidden_size "
       "ignore_index input_forget interleaved inverse is_causal is_test k "
       "keepdims kv_num_heads largest layout left_window_size "
       "linear_before_reset new_axis noop_with_empty_axes num_groups "
       "num_heads num_outputs num_scan_inputs offset_group onesided "
       "output_datatype output_dtype output_height output_sequence "
       "output_type output_width p periodic precision q_num_heads "
       "qk_matmul_output_mode radix reverse right_window_size "
       "rotary_embedding_dim sample_size sampling_ratio saturate "
       "select_last_index "
       "size softmax_precision sorted spatial start stash_type storage_order "
       "time_axis to training_mode transA transB upper v_num_heads value_int"},
      {"a float", isAttributeOf<FloatAttr>,
       "alpha beta bias clip cubic_coeff_a epsilon extrapolation_value gamma "
       "height_scale high lambd low max mean min momentum ratio scale seed "
       "softcap "
       "spatial_scale value_float width_scale"},
      {"a string", isAttributeOf<StringAttr>,
       "activation approximate auto_pad coordinate_transformation_mode "
       "direction equation keep_aspect_ratio_policy mode nearest_mode "
       "padding_mode reduction round_mode update_rule"},
      {"a list of integers", isAttributeOf<DenseI64ArrayAttr>,
       "axes dilations directions ends kernel_shape output_padding "
       "output_shape pads perm scan_input_axes scan_input_directions "
       "scan_output_axes scan_output_directions shape split starts strides "
       "value_ints"},
      {"a list of floats", isAttributeOf<DenseF32ArrayAttr>,
       "scales value_floats activation_alpha activation_beta"},
      {"a tensor", isAttributeOf<ElementsAttr, DictionaryAttr>, "value"},
      {"a type", isAttributeOf<DictionaryAttr>, "type"},
      {"a list of strings", isStringList, "activations"},
      {"a graph", isAttributeOf<DictionaryAttr>,
       "body else_branch then_branch"}};
  static const auto byName = [] {
    llvm::StringMap<const AttributeType *> all;
    for (const AttributeType &type : types)
      for (StringRef known : llvm::split(type.names, ' '))
        all[known] = &type;
    return all;
  }();
  return byName.lookup(name);
}

Objection checkAttributeTypes(const Node &node) {
  if (!node.settings || (node.domain.empty() && !node.isStandard()) ||
      (!findExpansionRule(node) && !findStructureRule(node)))
    return std::nullopt;
  for (NamedAttribute setting : node.settings) {
    StringRef name = setting.getName();
    const AttributeType *type =
        findAttributeType(node.is("Pad") && name == "value"      ? "value_float"
                          : node.is("Dropout") && name == "seed" ? "value_int"
                                                                 : name);
    if (type && !type->holds(setting.getValue()))
      return Refusal("attribute '" + name + "' must be " + type->description);
  }
  return std::nullopt;
}

} // namespace mlir::nn::onnxio
