//===- Module.cpp - Calls a compiled library from Python ------------------===//
//
// This is all the native code that `import nn_mlir` puts into the interpreter.
// The compiler runs in a process of its own, where it may handle signals, run
// out of stack, or exit.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Interface.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cxxabi.h>
#include <dlfcn.h>
#include <map>
#include <memory>
#include <unistd.h>
#include <vector>

namespace nb = nanobind;

/// `message` need not be UTF-8.
[[noreturn]] static void raiseError(const char *message) {
  PyErr_Format(PyExc_RuntimeError, "%s", message);
  throw nb::python_error();
}

/// `body` may not throw.
template <typename Body>
static void withoutGil(Body body) {
  PyThreadState *state = PyEval_SaveThread();
  body();
  try {
    PyEval_RestoreThread(state);
  } catch (abi::__forced_unwind &) {
    // An exiting interpreter ends its daemon threads here. Unwinding through
    // nanobind would abort the process.
    for (;;)
      pause();
  }
}

namespace {
/// Holds the memory of a dense array in place.
class Buffer {
public:
  Buffer() = default;
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { PyBuffer_Release(&view); }

  /// Asks for no format, since bfloat16 has none.
  void open(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS) != 0)
      throw nb::python_error();
  }
  const int64_t *getShape() const { return view.shape; }

  Py_buffer view = {};
};

/// An input or output, from Python's (ONNX type, dtype, shape).
struct Spec {
  explicit Spec(nb::handle given)
      : type(nb::cast<int32_t>(given[0])), dtype(given[1]) {
    for (nb::handle size : given[2])
      sizes.push_back(nb::cast<int64_t>(size));
  }

  int32_t type;
  nb::object dtype;
  /// A dynamic size is negative.
  std::vector<int64_t> sizes;
};

/// Makes the arrays for results. The system takes longer to hand out new pages
/// than a model takes to fill them, so large arrays lie in blocks that are used
/// again once nothing refers to them.
class ResultPool {
public:
  /// Keeps up to `mostKept` blocks for each power of two.
  nb::object take(const int64_t *sizes, size_t rank, const nb::object &dtype,
                  size_t mostKept);

private:
  nb::module_ numpy = nb::module_::import_("numpy");
  nb::object makeArray = numpy.attr("empty"), makeView = numpy.attr("ndarray");
  std::map<size_t, std::vector<nb::object>> blocks;
};

/// A loaded library. The GIL guards its members.
class Library {
public:
  Library(const nb::bytes &path, const std::string &prefix);

  nb::bytes getSignature() const { return nb::bytes(signature()); }
  void start(int threads, const nb::list &inputs, const nb::list &outputs);
  /// Takes dense, aligned arrays of the inputs' types.
  nb::list run(const nb::list &arrays);

private:
  using Handle = std::unique_ptr<void, void (*)(void *)>;
  class Lease;

  template <typename Function>
  bool find(const std::string &name, Function *&function) {
    function = reinterpret_cast<Function *>(dlsym(code.get(), name.c_str()));
    return function;
  }
  Handle createHandle(int threads) const;
  /// A caller may still hold the results of the call before, as its inputs.
  nb::object makeResult(const Spec &output, const int64_t *sizes) {
    return pool.take(sizes, output.sizes.size(), output.dtype,
                     2 * outputs.size());
  }
  nb::list runInPlace(void *handle, const std::vector<Buffer> &given);
  nb::list runAndCopy(void *handle, const std::vector<Buffer> &given);

  std::unique_ptr<void, int (*)(void *)> code;
  void *(*create)(int);
  void (*destroy)(void *);
  int (*call)(void *, const RuntimeTensor *, RuntimeTensor *);
  /// Null unless all sizes are static.
  int (*runStatic)(void *, const void *const *, void *const *);
  const char *(*getError)(void *);
  const char *(*signature)();

  std::vector<Spec> inputs, outputs;
  ResultPool pool;
  /// The handle that has the workers, and the process whose call is using it.
  /// A call that `fork` left behind in the parent thus does not count.
  Handle threaded{nullptr, nullptr};
  pid_t threadedUser = 0;
  /// Idle handles for calls that overlap. These run on their callers' threads,
  /// so no call waits, and the number of workers stays as it was asked for.
  std::vector<Handle> spare;
};

/// The sole use of a handle, for one call.
class Library::Lease {
public:
  explicit Lease(Library &library) : library(library) {
    if (pid_t process = getpid(); library.threadedUser != process) {
      library.threadedUser = process;
    } else if (library.spare.empty()) {
      own = library.createHandle(1);
    } else {
      own = std::move(library.spare.back());
      library.spare.pop_back();
    }
  }
  Lease(const Lease &) = delete;
  Lease &operator=(const Lease &) = delete;
  ~Lease() {
    if (own)
      library.spare.push_back(std::move(own));
    else
      library.threadedUser = 0;
  }

  void *get() const { return own ? own.get() : library.threaded.get(); }

private:
  Library &library;
  Handle own{nullptr, nullptr};
};
} // namespace

nb::object ResultPool::take(const int64_t *sizes, size_t rank,
                            const nb::object &dtype, size_t mostKept) {
  constexpr size_t smallest = size_t(1) << 17, largest = size_t(1) << 28;
  nb::list shape;
  auto bytes = nb::cast<size_t>(dtype.attr("itemsize"));
  for (size_t axis = 0; axis < rank; ++axis) {
    shape.append(sizes[axis]);
    bytes *= sizes[axis];
  }
  if (bytes < smallest || bytes > largest)
    return makeArray(shape, dtype);
  size_t room = smallest;
  while (room < bytes)
    room *= 2;
  std::vector<nb::object> &kept = blocks[room];
  for (const nb::object &block : kept)
    if (Py_REFCNT(block.ptr()) == 1)
      return makeView(shape, dtype, nb::object(block));
  nb::object block = makeArray(room, "u1");
  if (kept.size() == mostKept)
    kept.erase(kept.begin());
  kept.push_back(block);
  return makeView(shape, dtype, block);
}

Library::Library(const nb::bytes &path, const std::string &prefix)
    : code(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), dlclose) {
  if (!code || !find(prefix + "_create", create) ||
      !find(prefix + "_destroy", destroy) || !find(prefix + "_call", call) ||
      !find(prefix + "_error", getError) ||
      !find(prefix + "_signature", signature))
    raiseError(dlerror());
  find(prefix + "_run", runStatic);
}

Library::Handle Library::createHandle(int threads) const {
  Handle handle(create(threads), destroy);
  if (!handle)
    raiseError("there is too little memory for the model, or it was compiled "
               "for instructions that this processor lacks");
  return handle;
}

void Library::start(int threads, const nb::list &givenInputs,
                    const nb::list &givenOutputs) {
  for (nb::handle input : givenInputs)
    inputs.emplace_back(input);
  for (nb::handle output : givenOutputs)
    outputs.emplace_back(output);
  threaded = createHandle(threads);
}

/// The model writes straight into the new arrays.
nb::list Library::runInPlace(void *handle, const std::vector<Buffer> &given) {
  std::vector<void *> data;
  data.reserve(inputs.size() + outputs.size());
  for (const Buffer &input : given)
    data.push_back(input.view.buf);
  nb::list results;
  for (const Spec &output : outputs) {
    nb::object array = makeResult(output, output.sizes.data());
    Buffer buffer;
    buffer.open(array);
    data.push_back(buffer.view.buf);
    results.append(array);
  }
  int status;
  withoutGil([&] {
    status = runStatic(handle, data.data(), data.data() + inputs.size());
  });
  if (status != 0)
    raiseError(getError(handle));
  return results;
}

/// The outputs' sizes are not known until the handle has them in its memory.
nb::list Library::runAndCopy(void *handle, const std::vector<Buffer> &given) {
  std::vector<RuntimeTensor> tensors(inputs.size() + outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    tensors[i] = {given[i].view.buf, given[i].getShape(), given[i].view.ndim,
                  inputs[i].type};
  RuntimeTensor *returned = tensors.data() + inputs.size();
  int status;
  withoutGil([&] { status = call(handle, tensors.data(), returned); });
  if (status != 0)
    raiseError(getError(handle));

  nb::list results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    nb::object array = makeResult(outputs[i], returned[i].shape);
    Buffer buffer;
    buffer.open(array);
    auto copy = [&] {
      std::copy_n(static_cast<const char *>(returned[i].data), buffer.view.len,
                  static_cast<char *>(buffer.view.buf));
    };
    // Getting the GIL back can take milliseconds.
    if (buffer.view.len > 1 << 20)
      withoutGil(copy);
    else
      copy();
    results.append(array);
  }
  return results;
}

nb::list Library::run(const nb::list &arrays) {
  std::vector<Buffer> given(inputs.size());
  // Only `call` checks shapes, and says what is wrong with them.
  bool fitsStatic = runStatic;
  for (size_t i = 0; i < inputs.size(); ++i) {
    given[i].open(arrays[i]);
    const int64_t *shape = given[i].getShape();
    fitsStatic &= std::equal(shape, shape + given[i].view.ndim,
                             inputs[i].sizes.begin(), inputs[i].sizes.end());
  }
  Lease lease(*this);
  return fitsStatic ? runInPlace(lease.get(), given)
                    : runAndCopy(lease.get(), given);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares it.
NB_MODULE(_runtime, module) {
  // A daemon thread may hold a session when the interpreter exits.
  nb::set_leak_warnings(false);
  module.attr("version") = NN_VERSION;
  nb::class_<Library>(module, "Library")
      .def(nb::init<const nb::bytes &, const std::string &>())
      .def("signature", &Library::getSignature)
      .def("start", &Library::start)
      .def("run", &Library::run);
}
