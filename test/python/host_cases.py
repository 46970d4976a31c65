"""Tables of linalg and TOSA functions, each with the ops that must be left once it is folded."""

import re

from host_text import fold_and_run

UNCHANGED = object()
CONV = "conv_2d_nhwc_hwcf"
SCAFFOLDING = {"broadcast", "const", "const_shape", "dim", "empty", "fill", "yield"}
SCALE_SHIFT = "%p = arith.mulf %a, %b : f32\n %q = arith.addf %p, %c : f32\n"


def list_ops(text):
    found = re.findall(r"(?:= \"?|^ *)(?:linalg|tosa|tensor|arith|math|nn|cf)\.(\w+)", text, re.MULTILINE)
    return " ".join(op for op in found if op not in SCAFFOLDING | {"constant", "generic"})


def image(f, channels=3):
    return f.input(2, 5, 6, channels)


def fused(f, tail, *others, y=None, **options):
    """A scale and a shift give %q, of which `tail` makes %r."""
    y = y or f.conv(image(f), 4)
    return f.generic(SCALE_SHIFT + tail, y, f.along(y, 3), f.along(y, 3), *others, **options)


def build_all(recipes, first_seed=0, prepare=""):
    """Folds and runs each (dialect, dynamic, build) under its name."""
    functions = {}
    for seed, (name, (dialect, dynamic, build)) in enumerate(recipes.items(), first_seed):
        f = functions[name] = dialect(seed, dynamic)
        results = build(f)
        f.results = results if isinstance(results, list) else [results]
    return fold_and_run(functions, prepare)


class Cases:
    def __init__(self):
        self.recipes, self.left, self.folded = {}, {}, None

    def __call__(self, dialect, left, name=None, dynamic=False):
        """`left` lists the ops that must remain, besides scaffolding; a generic counts as its body's ops."""

        def add(build):
            key = f"{dialect.__name__.lower()}_{name or build.__name__}{'_dynamic' * dynamic}"
            self.recipes[key], self.left[key] = (dialect, dynamic, build), left
            return build

        return add

    def check(self, name):
        self.folded = self.folded or build_all(self.recipes)
        folded = self.folded[name]
        folded.check_results()
        if self.left[name] is UNCHANGED:
            assert folded.after == folded.before
        else:
            assert list_ops(folded.after) == self.left[name]
