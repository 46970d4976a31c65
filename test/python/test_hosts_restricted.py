"""Folds of linalg and tensor ops that go ahead, but must keep off a part of the function."""

import re

import pytest
from host_cases import list_ops
from host_snippets import constant, generic, op, pad, product, scale, write
from running import tool


def transpose(x, out):
    return op(f"linalg.transpose ins({x} : TYPE) outs({out} : TYPE) permutation = [1, 0]")


CUSTOM = 'tosa.custom %x {domain_name = "a", implementation_attrs = "", operator_name = "log"} : (TYPE) -> TYPE'
INFINITY = "%k = arith.constant 0xFF800000 : f32\ntensor.yield %k : f32"
CASES = {
    "a_destination_is_no_part_of_a_run": (
        [transpose("%x", "%y"), scale("%0"), transpose("%y", "%x"), transpose("%2", "%1")],
        "transpose transpose transpose",
    ),
    "an_effect_outlives_its_last_user": (
        [op(CUSTOM), product("%x"), generic("%r = arith.mulf %a, %b", "%1(i, j) %s(j) %0(i, j)")],
        "custom matmul",
    ),
    "a_positive_scale_crosses_infinite_padding": (
        [constant("2.0", "1x2"), scale("%row", "%0", "1x2"), pad("%1", [1, 0], [0, 0], "2x2", INFINITY), product("%2")],
        "pad matmul",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_left(name):
    ops, left = CASES[name]
    done = tool("nn-opt", "--nn-fuse", input=write(name, ops))
    assert done.returncode == 0, done.stderr
    assert list_ops(done.stdout) == left


def test_a_tail_keeps_only_its_own_inputs():
    ops = [product("%x"), generic("%p = arith.mulf %a, %b; %r = math.tanh %p", "%0(i, j) %s(j) %y(i, j)")]
    done = tool("nn-opt", "--nn-fuse", input=write("tail", ops))
    assert re.search(r"linalg.generic .* ins\(%\w+ : ", done.stdout), done.stdout + done.stderr
