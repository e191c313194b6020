import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from phoasr.core.models.device import run_in_batches


@given(st.lists(st.integers(1, 6), max_size=30), st.integers(1, 20))
def test_batches_hold_one_size_and_results_keep_their_order(sizes, budget):
    def work(batch):
        assert len({sizes[index] for index in batch}) == 1
        assert len(batch) == 1 or sum(sizes[index] for index in batch) <= budget
        return batch

    assert run_in_batches(work, range(len(sizes)), sizes, budget) == list(range(len(sizes)))


def test_a_batch_that_does_not_fit_is_halved():
    def work(batch):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return batch

    assert run_in_batches(work, range(7), [1] * 7, 100) == list(range(7))


INT8_ERROR = """
import torch
from phoasr.core.models.quantize import Int8Linear
torch.manual_seed(0)
layer, inputs = torch.nn.Linear(512, 256), torch.randn(9, 512).abs()
fast = Int8Linear(layer.weight, layer.bias, torch.float32)
assert torch.equal(fast(inputs)[:1], fast(inputs[:1]))
print(float(((fast(inputs) - layer(inputs)).norm() / layer(inputs).norm()).detach()))
"""


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="int8 layers are for x86")
@pytest.mark.parametrize("instructions", ["ALL", "AVX2"])
def test_int8_layers_are_close_and_ignore_their_batch(instructions):
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions}
    assert float(subprocess.check_output([sys.executable, "-c", INT8_ERROR], env=environment)) < 0.03
