//===- Expand.h - Forwards to Conversion/ONNXToNN -------------------------===//

#ifndef NN_LIB_TARGET_ONNX_EXPAND_EXPAND_H
#define NN_LIB_TARGET_ONNX_EXPAND_EXPAND_H

#include "Conversion/ONNXToNN/Expansion.h"

#endif // NN_LIB_TARGET_ONNX_EXPAND_EXPAND_H
