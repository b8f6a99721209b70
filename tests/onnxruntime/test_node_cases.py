"""A sample of ONNX's own node tests, one or two for each family of rules."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import Graph, check, on_provider
from onnx import numpy_helper

CASES = """
    mod_mixed_sign_int64 cast_FLOAT_to_FLOAT16 maxpool_2d_ceil resize_downsample_scales_cubic_antialias
    gridsample_reflection_padding roialign_aligned_true scatter_elements_with_duplicate_indices
    gathernd_example_int32_batch_dim1 triu_neg slice_neg_steps reflect_pad group_normalization_example
    convtranspose_dilations gemm_all_attributes qlinearconv matmulinteger dynamicquantizelinear
    dequantizelinear_blocked gru_seq_length lstm_with_peepholes top_k_smallest cumsum_1d_int32_exclusive
    attention_4d_gqa_causal rotary_embedding_interleaved reduce_sum_empty_set
""".split()


def tensors(folder, kind):
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in sorted(folder.glob(f"{kind}_*.pb"))]


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    folder = Path(onnx.__file__).parent / "backend/test/data/node" / f"test_{name}"
    session = on_provider(folder / "model.onnx")
    data = folder / "test_data_set_0"
    feeds = dict(zip((spec.name for spec in session.get_inputs()), tensors(data, "input"), strict=True))
    for got, want in zip(session.run(None, feeds), tensors(data, "output"), strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        rtol = 1e-3 if want.dtype.kind == "f" else 0
        np.testing.assert_allclose(got, want, rtol=rtol, atol=1e-5)


def test_einsum():
    """ONNX's own cases are all of doubles."""
    g = Graph()
    a, b = g.input(g.floats(2, 3, 3, 5)), g.input(g.floats(4, 5))
    check(g, g("Einsum", a, b, equation="...iik, jk -> j...i"))
