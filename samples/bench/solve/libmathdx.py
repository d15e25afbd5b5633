"""Asks libmathdx for a function of cuSolverDx. The numbers are those of libcusolverdx.h and libcommondx.h."""

import ctypes
import enum
from ctypes import byref, c_longlong, c_size_t
from pathlib import Path

from batched.row import Row


class Operator(enum.IntEnum):
    SIZE = 0
    TYPE = 1
    PRECISION = 2
    SM = 3
    EXECUTION = 4
    BLOCK_DIM = 5
    API = 6
    FUNCTION = 7
    FILL_MODE = 9
    SIDE = 10
    DIAG = 11
    BATCHES_PER_BLOCK = 14


FUNCTIONS = {"cholesky": 2, "trsm": 4, "lu": 5, "qr": 7}
PRECISIONS = {"f32": 5, "f64": 6}
EXECUTIONS = {"thread": 0, "block": 1}
REAL, SHARED_MEMORY, LEFT, LOWER, NON_UNIT = 0, 0, 0, 1, 1
SYMBOL_NAME, TARGET_SM = 0, 1
SUGGESTED_BLOCK_DIM, SUGGESTED_BATCHES_PER_BLOCK = 5, 6
SM = 900


class Solver:
    """The function is named after the row's kind."""

    def __init__(self, libraries: Path, row: Row, execution: str) -> None:
        self.library = ctypes.CDLL(str(libraries / "libmathdx.so.0"))
        self.symbol = row.kind.encode()
        self.operators = {
            Operator.SIZE: [row.n] * (3 if row.kind == "trsm" else 2),
            Operator.TYPE: [REAL],
            Operator.PRECISION: [PRECISIONS[row.precision]],
            Operator.SM: [SM],
            Operator.EXECUTION: [EXECUTIONS[execution]],
            Operator.API: [SHARED_MEMORY],
            Operator.FUNCTION: [FUNCTIONS[row.kind]],
        }
        if row.kind in ("cholesky", "trsm"):
            self.operators[Operator.FILL_MODE] = [LOWER]
        if row.kind == "trsm":
            self.operators |= {Operator.SIDE: [LEFT], Operator.DIAG: [NON_UNIT]}

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments) != 0:
            size = c_size_t()
            self.library.commondxGetLastErrorStrSize(byref(size))
            text = ctypes.create_string_buffer(size.value + 1)
            self.library.commondxGetLastErrorStr(byref(ctypes.c_int()), size, text)
            raise RuntimeError(f"{name}: {text.value.decode()}")

    def version(self) -> str:
        parts = [ctypes.c_int() for _ in range(3)]
        self.call("cusolverdxGetVersion", *map(byref, parts))
        return ".".join(str(part.value) for part in parts)

    def descriptor(self) -> c_longlong:
        handle = c_longlong()
        self.call("cusolverdxCreateDescriptor", byref(handle))
        for operator, values in self.operators.items():
            if len(values) == 1:
                self.call("cusolverdxSetOperatorInt64", handle, operator, c_longlong(values[0]))
            else:
                array = (c_longlong * len(values))(*values)
                self.call("cusolverdxSetOperatorInt64s", handle, operator, c_size_t(len(values)), array)
        self.call("cusolverdxSetOptionStr", handle, SYMBOL_NAME, self.symbol)
        return handle

    def take_suggestions(self) -> tuple[int, int]:
        """Returns a block's matrices and threads. The suggested threads depend on the matrices."""
        matrices, block = c_longlong(), (c_longlong * 3)()
        self.call("cusolverdxGetTraitInt64", self.descriptor(), SUGGESTED_BATCHES_PER_BLOCK, byref(matrices))
        self.operators[Operator.BATCHES_PER_BLOCK] = [matrices.value]
        self.call("cusolverdxGetTraitInt64s", self.descriptor(), SUGGESTED_BLOCK_DIM, c_size_t(3), block)
        threads = block[0] * block[1] * block[2]
        self.operators[Operator.BLOCK_DIM] = [threads, 1, 1]
        return matrices.value, threads

    def fetch(self, getter: str, handle: c_longlong) -> bytes:
        size = c_size_t()
        self.call(f"{getter}Size", handle, byref(size))
        data = ctypes.create_string_buffer(size.value)
        self.call(getter, handle, size, data)
        return data.raw

    def code(self) -> list[bytes]:
        """The function's LTO-IR, and the closed library that it calls."""
        descriptor, code = self.descriptor(), c_longlong()
        self.call("commondxCreateCode", byref(code))
        self.call("commondxSetCodeOptionInt64", code, TARGET_SM, c_longlong(SM))
        self.call("cusolverdxFinalizeCode", code, descriptor)
        return [self.fetch("commondxGetCodeLTOIR", code), self.fetch("cusolverdxGetUniversalFATBIN", descriptor)]
