//===- Kernel.cpp - What all kernels share --------------------------------===//

#include "Codegen/Kernels/Kernel.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

namespace mlir::nn::cpu {

void mergeDims(ArrayRef<View *> views, int64_t first, int64_t count,
               function_ref<bool(int64_t)> mayMerge,
               function_ref<void(int64_t)> merged) {
  for (int64_t dim = first + count - 2; dim >= first; --dim) {
    auto merge = [&](const View *view) {
      Shape shape = view->shape;
      shape[dim + 1] *= shape[dim];
      shape.erase(shape.begin() + dim);
      return view->reshape(shape);
    };
    if ((mayMerge && !mayMerge(dim)) || !llvm::all_of(views, merge))
      continue;
    for (View *view : views)
      *view = *merge(view);
    if (merged)
      merged(dim);
  }
}

/// Copies the floats of a constant's view to `out`, in row-major order.
static void readFloats(const View &view, float *out) {
  // Blocks keep both sides in cache when the view is a transpose.
  constexpr int64_t block = 16;
  const char *bytes = view.buffer->data.getBytes().data();
  View rows = view;
  mergeDims(&rows, 0, rows.getRank());
  int64_t length = rows.shape.pop_back_val();
  int64_t stride = rows.strides.pop_back_val();
  int64_t count = rows.getNumElements();
  std::vector<int64_t> starts(count, rows.offset);
  for (int64_t row = 0; row < count; ++row)
    for (int64_t dim = rows.getRank() - 1, rest = row; dim >= 0; --dim) {
      starts[row] += rest % rows.shape[dim] * rows.strides[dim];
      rest /= rows.shape[dim];
    }
  for (int64_t first = 0; first < length; first += block)
    for (int64_t row = 0; row < count; ++row)
      for (int64_t i = first; i < std::min(first + block, length); ++i)
        std::memcpy(out + row * length + i,
                    bytes + (starts[row] + i * stride) * sizeof(float),
                    sizeof(float));
}

static float *getFloats(Tensor &tensor) {
  return reinterpret_cast<float *>(tensor.getMutableBytes().data());
}

void packWeights(Node &node, Plan &plan, int64_t size,
                 function_ref<void(const float *, float *)> pack) {
  std::vector<float> dense(node.weights.getNumElements());
  readFloats(node.weights, dense.data());
  node.weights.buffer->data.dropMappedPages();
  Tensor packed =
      Tensor::allocate(RankedTensorType::get(size, node.weights.buffer->type));
  pack(dense.data(), getFloats(packed));
  node.weights = plan.addConstant(packed);
}

void packConstants(Formula &formula, int64_t dim, Plan &plan) {
  for (Term &term : formula.terms) {
    View &view = term.view;
    if (term.kind != Term::Load || view.buffer->kind != Buffer::Constant ||
        !term.type.isF32() || view.strides[dim] == 0 || view.strides[dim] == 1)
      continue;
    Shape order = view.getOrder();
    llvm::erase_if(order,
                   [&](int64_t d) { return d == dim || !view.strides[d]; });
    order.push_back(dim);
    View distinct = view.select(order);
    Tensor packed =
        Tensor::allocate(RankedTensorType::get(distinct.shape, term.type));
    readFloats(distinct, getFloats(packed));
    View dense = plan.addConstant(packed);
    view.buffer = dense.buffer;
    view.offset = 0;
    for (auto [d, stride] : llvm::zip(order, dense.strides))
      view.strides[d] = stride;
  }
}

} // namespace mlir::nn::cpu
