#!/usr/bin/env python3
"""same-floats.py EXPECTED ACTUAL: fails unless two .npy files of f32 have one shape, and values within 1e-5."""

import array
import ast
import sys
from pathlib import Path


def load(path):
    header, data = Path(path).read_bytes()[10:].split(b"\n", 1)
    return ast.literal_eval(header.decode()), array.array("f", data)


(expected_header, expected), (header, actual) = map(load, sys.argv[1:])
if header != expected_header or not all(abs(want - got) <= 1e-5 for want, got in zip(expected, actual, strict=True)):
    sys.exit(f"expected {expected_header} {expected}, but got {header} {actual}")
