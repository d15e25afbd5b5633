"""What nvmath-python has deprecated or left unimplemented, and what to write in its place."""

_INSTEAD = {
    "create": "functools.partial(Matmul, ...)",
    "definition": "the traits",
    "files": "no `link=`: a kernel links what it calls",
    "codes": "compile_blas_execute",
    "value_type": "a_value_type, b_value_type or c_value_type",
    "input_type": "a_value_type or b_value_type",
    "output_type": "c_value_type",
    "shared_memory_size": "get_shared_storage_size(), on the host",
    "__call__": "execute",
    "partition_like_C": "map_fragment_index, or partition_and_copy",
    "get_alignment": "layout.alignment",
}


def advice_for(name: str) -> str | None:
    return f"mathdx.device has no {name}; use {_INSTEAD[name]}" if name in _INSTEAD else None
