"""A Matmul's arguments and traits on the host."""

import numpy as np
import pytest
from mathdx.device import Dim3, Matmul, SharedStorageCalc, complex32, copy_wait
from numba_support import COL, ROW, half_product


def test_traits_follow_the_arguments():
    mm = Matmul(
        (30, 17, 21),
        (np.float16, np.float16, np.float32),
        "real",
        arrangement=(ROW, ROW, COL),
        leading_dimension=(23, 17, 33),
    )
    assert (mm.a_dim, mm.b_dim, mm.c_dim) == ((30, 21), (21, 17), (30, 17))
    assert (mm.a_size, mm.b_size, mm.c_size) == (30 * 23, 21 * 17, 33 * 17)
    assert (mm.a_value_type, mm.c_value_type, mm.alignment) == (np.float16, np.float32, (2, 2, 4))
    assert mm.get_shared_storage_size_ab() == 1380 + 714
    assert mm.get_shared_storage_size() == 2096 + 2244
    assert mm.get_shared_storage_size(24, 24, 32) == 1440 + 1008 + 2176
    assert list(mm.valid("block_dim")) == [(mm.block_dim,)] and mm.block_size == np.prod(mm.block_dim)
    assert mm.get_layout_gmem_a(100).cosize == 3000 and mm.get_layout_gmem_a().size == 630


def test_a_transposing_mode_swaps_the_dimensions():
    mm = Matmul((16, 8, 12), np.float16, "complex", transpose_mode=("conj_transposed", "transposed"), block_size=32)
    assert (mm.a_dim, mm.b_dim, mm.leading_dimension, mm.block_dim) == ((12, 16), (8, 12), (12, 8, 16), Dim3(32))
    assert mm.a_value_type == complex32 and np.dtype(mm.a_value_type).itemsize == 4


def test_storage_is_added_up_in_order():
    total, layout = SharedStorageCalc(), half_product().get_layout_smem_a()
    total.add(16, 100)
    total.add(16, 4, 8)
    total.add(2, 2, layout)
    assert total.get() == 112 + 32 + 64 * 32 * 2
    with pytest.raises(ValueError, match="alignment is 0"):
        total.add(0, 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"size": (8, 8)}, "size takes 3 values"),
        ({"size": (8, 8, "8}; int x{")}, "size takes integers"),
        ({"precision": np.complex64}, "precision takes NumPy's"),
        ({"data_type": "quaternion"}, "data_type takes"),
        ({"arrangement": None}, "exactly one of arrangement and transpose_mode"),
        ({"arrangement": (ROW, ROW, "F")}, "arrangement takes"),
        ({"block_size": 32, "block_dim": (32, 1, 1)}, "not both"),
        ({"execution": "Thread"}, "execution takes 'Block'"),
        ({"enable_input_streaming": True}, "needs with_pipeline"),
        ({"sm": 12}, "sm"),
        ({"leading_dimension": (4, 8, 8)}, r"\[mathdx-leading-dimension\]"),
        ({"size": (512, 512, 8)}, "registers"),
    ],
)
def test_an_invalid_description_is_one_error(arguments, message):
    valid = {"size": (8, 8, 8), "precision": np.float32, "data_type": "real", "arrangement": (ROW, ROW, ROW)}
    with pytest.raises(ValueError, match=message):
        Matmul(**{**valid, **arguments})


def test_what_exists_only_in_kernels_or_no_longer_says_so():
    with pytest.raises(RuntimeError, match="copy_wait can be called only in"):
        copy_wait()
    with pytest.raises(AttributeError, match="get_shared_storage_size"):
        _ = half_product().shared_memory_size
