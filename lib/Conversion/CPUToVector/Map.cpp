//===- Map.cpp - The loops of a map ---------------------------------------===//
//
// They walk the result in the order of memory, in blocks of the last two loops.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nn::cpu {

/// Whether the last two loops store two rows in turns, as in a channel shuffle.
static bool interleavesRows(Block &body) {
  View result = getLoopViews(body).front();
  return llvm::hasSingleElement(body.getOps<StoreOp>()) &&
         result.strides.back() == 2 && result.strides.end()[-2] == 1 &&
         result.shape.end()[-2] == 2;
}

static void emitInterleaved(Emitter &e, Block &body, Points points) {
  points.index.end()[-2] = 1;
  Value odd = emitStoredValue(e, body, points);
  points.index.end()[-2] = 0;
  Value even = emitStoredValue(e, body, points);
  View result = getLoopViews(body).front();
  Value both = vector::InterleaveOp::create(e, even, odd);
  e.store(both, e.getPointer(result) + e.dot(points.index, result.strides));
}

static void emitLoops(Emitter &e, MapOp op, int64_t lanes) {
  Block &body = op.getEpilogueBlock();
  SmallVector<Int> tasks = e.getAll(op.getSizes());
  bool interleaves = interleavesRows(body);
  constexpr int64_t taskElements = 1024;
  int64_t last = tasks.size() - 1;
  Int rows = tasks[last - 1], length = tasks[last];
  Int taskLength = max(min(length, taskElements), 1);
  Int taskRows = interleaves ? 2 : max(min(rows, taskElements / taskLength), 1);
  bool isWhole = rows.isConstant() && taskRows.isConstant() &&
                 rows.constant % taskRows.constant == 0;
  tasks[last - 1] = ceilDiv(rows, taskRows);
  tasks[last] = ceilDiv(length, taskLength);
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value) {
    Points points{SmallVector<Int>(task), last, lanes};
    Int top = task[last - 1] * taskRows, left = task[last] * taskLength;
    Int bottom = isWhole ? top + taskRows : min(top + taskRows, rows);
    Int right = min(left + taskLength, length);
    if (interleaves)
      return e.forEachVector(length, lanes, left, right, [&](Int column) {
        points.index[last] = column;
        emitInterleaved(e, body, points);
      });
    e.loop(top, bottom, [&](Int row) {
      e.forEachVector(length, lanes, left, right, [&](Int column) {
        points.index[last - 1] = row;
        points.index[last] = column;
        emitBody(e, body, points);
      });
    });
  });
}

static void emitRows(Emitter &e, MapOp op, int64_t lanes) {
  SmallVector<Int> rows = e.getAll(op.getSizes());
  Int length = rows.pop_back_val();
  e.forEachTask(rows, [&](ArrayRef<Int> row, Value) {
    e.forEachVector(length, lanes, 0, length, [&](Int column) {
      Points points{SmallVector<Int>(row), int64_t(row.size()), lanes};
      points.index.push_back(column);
      emitBody(e, op.getEpilogueBlock(), points);
    });
  });
}

static void emitSquares(Emitter &e, MapOp op, int64_t lanes) {
  // A block is one line wide, since each column is a stream of its own. Its
  // lines that are half used stay in cache.
  constexpr int64_t height = 64;
  Value result = getLoopViews(op.getEpilogueBlock()).front().buffer;
  int64_t width = roundUp(
      cacheLineBytes / Tensor::getElementSize(getScalarType(result.getType())),
      lanes);
  SmallVector<Int> tasks = e.getAll(op.getSizes());
  int64_t last = tasks.size() - 1;
  Int rows = tasks[last - 1], length = tasks[last];
  tasks[last - 1] = ceilDiv(rows, height);
  tasks[last] = ceilDiv(length, width);
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value) {
    Points points{SmallVector<Int>(task), last, lanes};
    Int top = task[last - 1] * height, left = task[last] * width;
    e.forEachVector(rows, lanes, top, min(top + height, rows), [&](Int row) {
      e.forEachVector(length, lanes, left, min(left + width, length),
                      [&](Int column) {
                        points.index[last - 1] = row;
                        points.index[last] = column;
                        emitSquare(e, op.getEpilogueBlock(), points);
                      });
    });
  });
}

void emitMap(Emitter &e, MapOp op) {
  MapScheduleAttr schedule = op.getScheduleAttr();
  e.withWidth(
      op.getSizes().back(), {schedule.getLanes(), 1}, [&](int64_t lanes) {
        if (e.ownRows)
          return emitRows(e, op, lanes);
        if (!schedule.getTransposes() || lanes == 1)
          return emitLoops(e, op, lanes);
        e.withWidth(op.getSizes().end()[-2], {lanes, 1}, [&](int64_t rows) {
          rows == 1 ? emitLoops(e, op, lanes) : emitSquares(e, op, lanes);
        });
      });
}

} // namespace mlir::nn::cpu
