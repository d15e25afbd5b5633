"""Views and pipelines. They only record their arrays; a launch reads and checks those, and names what is wrong."""

from __future__ import annotations

from typing import Any

from ._frameworks import Array, dtype_name

Pair = int | tuple[int, int]


class View:
    """A matrix as it really is: batched, gathered, paged, scaled or packed. Each call gives a new view."""

    __slots__ = ("_source", "_steps")

    def __init__(self, source: tuple[Any, ...], steps: tuple[tuple[Any, ...], ...] = ()) -> None:
        self._source = source
        self._steps = steps

    def _then(self, *step: object) -> View:
        return View(self._source, (*self._steps, step))

    @property
    def T(self) -> View:
        """With its rows and columns exchanged."""
        if self._steps or self._source[0] == "patches":
            raise TypeError("only a plain matrix can be transposed; take .T before the view's other calls")
        kind, array, dtype, is_transposed, imaginary = self._source
        return View((kind, array, dtype, not is_transposed, imaginary))

    def rows_at(self, index: Array) -> View:
        """Row r is row index[r]. An index outside the matrix reads zeros and drops writes."""
        return self._then("rows_at", index)

    def cols_at(self, index: Array) -> View:
        return self._then("cols_at", index)

    def paged(self, table: Array, rows_per_page: int, lengths: Array) -> View:
        """A batch for each row of the table, which lists its pages. Past its length it reads as zeros."""
        return self._then("paged", table, rows_per_page, lengths)

    def paged_cols(self, table: Array, cols_per_page: int, lengths: Array) -> View:
        return self._then("paged_cols", table, cols_per_page, lengths)

    def scaled(self, block: tuple[int, int], scales: Array | View, zeros: Array | View | None = None) -> View:
        """Element (r, c) is (stored - zero) * scale, with both at (r // block[0], c // block[1])."""
        if not isinstance(block, tuple | list) or len(block) != 2:
            raise TypeError("argument 'block' must be the rows and the columns that one scale serves, as in (128, 1)")
        return self._then("scaled", *block, scales, zeros)

    def grouped(self, offsets: Array) -> View:
        """Group g is rows offsets[g] to offsets[g + 1], and meets batch g of b."""
        return self._then("grouped", offsets)

    def grouped_cols(self, offsets: Array) -> View:
        """Group g is columns offsets[g] to offsets[g + 1] of a. It meets group g of b, and gives batch g of c."""
        return self._then("grouped_cols", offsets)

    def awaiting(self, flags: Array, rows_per_flag: int, value: int = 1, timeout_seconds: float = 10) -> View:
        """A pipeline loads row r only once flags[r // rows_per_flag] is at least `value`."""
        return self._then("awaiting", flags, rows_per_flag, value, timeout_seconds)

    def awaiting_cols(self, flags: Array, cols_per_flag: int, value: int = 1, timeout_seconds: float = 10) -> View:
        return self._then("awaiting_cols", flags, cols_per_flag, value, timeout_seconds)


def matrix(array: Array | View, dtype: object = None) -> View:
    """Dimensions before the last two are a batch. A dtype of the same size reads the bytes as that, as "uint4x2"."""
    if not isinstance(array, View):
        return View(("matrix", array, None if dtype is None else dtype_name(dtype), False, None))
    if dtype is not None:
        raise TypeError("argument 'dtype' is for an array, and 'array' is a view already")
    return array


def all_rows(array: Array, dtype: str | None = None) -> View:
    """One matrix of the rows of all its batches."""
    return View(("rows", array, dtype, False, None))


def planar(real: Array, imaginary: Array) -> View:
    """Complex values whose parts lie alike in two arrays."""
    if imaginary is None:
        raise TypeError("argument 'imaginary' is None, but must be an array")
    return View(("matrix", real, None, False, imaginary))


def patches(image: Array, filter: Pair = 1, stride: Pair = 1, padding: Pair = 0, dilation: Pair = 1) -> View:
    """(images, height, width, channels) with a row for each output pixel. Each pair is (down, across)."""
    window = {"filter": filter, "stride": stride, "padding": padding, "dilation": dilation}
    pairs = [tuple(each) if isinstance(each, tuple | list) else (each, each) for each in window.values()]
    for name, pair in zip(window, pairs, strict=True):
        if len(pair) != 2:
            raise ValueError(f"argument '{name}' is {pair}, but must be a number or (down, across)")
    return View(("patches", image, *pairs))


def ordered(output: Array | View) -> View:
    """An output whose sums, by combine::ordered_add, have the same bits on every run."""
    return matrix(output)._then("ordered")


class Pipeline:
    """The matrices of a product, for a kernel's device_pipeline."""

    __slots__ = ("_parts",)
    _MOST_PAIRS = 4

    def __init__(self, parts: tuple[tuple[tuple[Any, ...], ...], Any, tuple[Any, ...] | None, bool]) -> None:
        self._parts = parts  # the pairs of inputs, c, the side inputs, and whether batches are summed

    def sum_batches(self) -> Pipeline:
        """Its batches add up in the accumulator. Each batch of c takes an equal run of them."""
        return Pipeline((*self._parts[:3], True))

    def plus(self, *inputs: Array | View) -> Pipeline:
        """With the product of another a and b in each accumulator."""
        pairs = self._parts[0]
        if len(inputs) != len(pairs[0]):
            raise TypeError(f"plus takes {len(pairs[0])} inputs, as the pipeline has, and not {len(inputs)}")
        if len(pairs) == self._MOST_PAIRS:
            raise ValueError(f"a pipeline sums at most {len(pairs)} pairs; put more into batches, and call sum_batches")
        return Pipeline(((*pairs, inputs), *self._parts[1:]))

    def with_steps(self, *sides: Array | View) -> Pipeline:
        """For a for_each_tile with a step function. Each side input has k values."""
        if self._parts[2] is not None:
            raise TypeError("a pipeline takes with_steps once")
        return Pipeline((*self._parts[:2], sides, self._parts[3]))


def pipeline(a: Array | View, b: Array | View, c: Array | View | None = None, *last: Array | View) -> Pipeline:
    """As make_pipeline: (a, b), (a, b, c), or with two B operands (a, b, b1, c)."""
    if not last:
        return Pipeline((((a, b),), c, None, False))
    if len(last) > 1:
        raise TypeError(f"pipeline takes at most a, two b and c, but got {3 + len(last)} matrices")
    return Pipeline((((a, b, c),), last[0], None, False))
