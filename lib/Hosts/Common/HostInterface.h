//===- HostInterface.h - What shared code asks of a host dialect ----------===//
//
// The code in Common/ follows values from op to op, and hosts mix dialects: a
// tosa.add may read an arith.constant through a tensor.cast. It asks about such
// ops through this dialect interface, and so need not know the hosts.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_HOSTINTERFACE_H
#define NN_LIB_HOSTS_COMMON_HOSTINTERFACE_H

#include "Hosts/Common/Formula.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectInterface.h"

namespace mlir::nn::hosts {

class HostInterface : public DialectInterface::Base<HostInterface> {
public:
  explicit HostInterface(Dialect *dialect) : Base(dialect) {}

  /// That of the dialect of `op`, or null if it is no host's.
  static const HostInterface *get(Operation *op) {
    Dialect *dialect = op->getDialect();
    return dialect ? dialect->getRegisteredInterface<HostInterface>() : nullptr;
  }

  /// The formula of `op`, if it is elementwise.
  virtual std::optional<Formula> readFormula(Operation *op) const = 0;

  /// Whether `op` is the dialect's own op for a batch norm.
  virtual bool isBatchNorm(Operation *op) const { return false; }

  /// Whether `use` is the input of a maximum or minimum over a window that
  /// prefers any number to `padValue`.
  virtual bool ignoresPadValue(OpOperand &use, double padValue) const {
    return false;
  }
};

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_HOSTINTERFACE_H
