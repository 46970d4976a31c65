//===- Patches.cpp - The loops of Winograd's and Strassen's algorithms ----===//

#include "Conversion/CPUToVector/Patches.h"

namespace mlir::nn::cpu {

PatchKernel::PatchKernel(Emitter &e, ConvOpInterface op,
                         SmallVector<Int> counts)
    : e(e), program(cast<ProgramOp>(op->getParentOp())),
      geometry(op.getGeometry()), layout(*getPatchLayout(op)),
      counts(std::move(counts)), epilogue(op.getEpilogueBlock()),
      weightView(op.getWeightView()), sumType(op.getSumType()),
      lanes(layout.lanes), step(DotStep::get(e, op, lanes)),
      panels(layout.filters, lanes, layout.vectors),
      tiling(e, product(this->counts), layout.rows),
      blockTiles(tiling.getBlockTiles(layout.block)) {
  // The points have a sign, whatever the input has.
  step.isUnsigned = false;
}

Pointer PatchKernel::getPackedWeights(const Task &task) const {
  return e.getPointer(weightView) + task.group * layout.groupSize +
         task.firstPanel * (layout.filterSize * panels.vectors * lanes);
}

Int PatchKernel::countSweepVectors(const Task &task) const {
  return min(panels.getNumVectors() - task.firstPanel * panels.vectors,
             layout.sweep * panels.vectors);
}

Pointer PatchKernel::getProducts(const Task &task, Int patch, Int panel,
                                 Int vector) const {
  Int row = (patch - task.firstPatch) * layout.sweep;
  if (layout.sweep > 1)
    row = row + (panel - task.firstPanel);
  return e.getScratch(sumType) + layout.products / floatBytes +
         (row * panels.vectors + vector) * (layout.points * lanes);
}

void PatchKernel::emitPoint(const Task &task, Int point, Int panel,
                            int64_t vectors, const Weights &weights) const {
  e.loop(task.begin, task.end, [&](Int number) {
    prefetch(task, panel, point, number);
    tiling.dispatch(number, [&](const Tile &tile) {
      Int patch = tile.position[0];
      Product product{
          {}, 1, {}, weights.stride, layout.channels, step, weights.prefetch};
      Pointer inputs = getInputs() + point * layout.pointStride +
                       (patch - task.firstPatch) * layout.patchStride;
      for (int64_t row = 0; row < tile.width; ++row)
        product.inputs.push_back(inputs + row * layout.patchStride);
      for (int64_t vector = 0; vector < vectors; ++vector)
        product.weights.push_back(weights.first + vector * lanes * step.depth);

      Values state(tile.width * vectors,
                   e.getConstant(VectorType::get(lanes, sumType), 0));
      LongSums sums(e, state, getPositions(state.size()), layout.channels);
      state.push_back(weights.prefetch.getStart(
          e, weights.fetched, weights.turn + (number - task.begin)));
      state = sums.finish(emitProduct(e, sums, product, state));
      for (int64_t i = 0; i < tile.width * vectors; ++i)
        e.store(state[i],
                getProducts(task, patch + i / vectors, panel, i % vectors) +
                    point * lanes);
    });
  });
}

void PatchKernel::emitPoint(const Task &task, Int point, Int matrix) const {
  Int sweepVectors = countSweepVectors(task);
  int64_t column = layout.channels * lanes;
  Pointer all = getPackedWeights(task) + matrix * sweepVectors * column;
  e.loop(task.firstPanel, task.endOfPanels, [&](Int panel) {
    Pointer first = all + (panel - task.firstPanel) * (panels.vectors * column);
    panels.dispatch(e, panel, [&](int64_t vectors) {
      int64_t width = vectors * lanes;
      emitPoint(task, point, panel, vectors,
                {first, width, Prefetch(width, layout.channels, blockTiles),
                 first, 0});
    });
  });
}

void PatchKernel::emit() const {
  Int tiles = tiling.getNumTiles(), groups = e.get(geometry.groups);
  SmallVector<Int> tasks = {ceilDiv(tiles, blockTiles) * groups,
                            ceilDiv(panels.getCount(), layout.sweep)};
  e.forEachTask(tasks, [&](ArrayRef<Int> index, Value isNewBlock) {
    Task task;
    task.begin = index[0] / groups * blockTiles;
    task.end = min(task.begin + blockTiles, tiles);
    task.firstPatch = tiling.getPosition(task.begin)[0];
    task.endOfPatches = tiling.getPosition(task.end - 1)[0];
    task.endOfPatches = task.endOfPatches + tiling.getWidth(task.end - 1);
    task.group = index[0] % groups;
    task.firstPanel = index[1] * layout.sweep;
    task.endOfPanels = task.firstPanel + layout.sweep;
    if (panels.getCount().constant % layout.sweep != 0)
      task.endOfPanels = min(task.endOfPanels, panels.getCount());
    e.when(isNewBlock, [&] {
      e.loop(task.firstPatch, task.endOfPatches, [&](Int patch) {
        emitInput(patch, task.group,
                  getInputs() + (patch - task.firstPatch) * layout.patchStride);
      });
    });
    emitProducts(task);
    emitOutputs(task);
  });
}

} // namespace mlir::nn::cpu
