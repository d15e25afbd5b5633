"""What an operator's schema says."""

import torch

_OPTIONAL_TENSOR = torch.OptionalType(torch.TensorType.get())
_HELD_AS_NUMBERS = ("ScalarType", "Layout", "MemoryFormat")


class Schema:
    """Refuses what `operator` could not differentiate or trace."""

    def __init__(self, text: str) -> None:
        try:
            parsed = torch._C.parse_schema(text)
        except RuntimeError as error:
            raise ValueError(f"the schema is not valid: {error}") from None
        self.name: str = parsed.name
        if "::" not in self.name or parsed.overload_name:
            raise ValueError(f"a schema begins with a namespace and a name, as mine::layer does, but this is {text!r}")
        self.text = str(parsed).partition("::")[2]

        arguments = parsed.arguments
        self.inputs: list[str] = [each.name for each in arguments]
        self.outputs: list[str] = [each.name for each in parsed.returns]
        self.defaults: tuple[object, ...] = tuple(each.default_value for each in arguments)
        self.tensors = [place for place, each in enumerate(arguments) if each.type.isSubtypeOf(_OPTIONAL_TENSOR)]
        self.written = [place for place, each in enumerate(arguments) if each.is_write]

        for place, each in enumerate(arguments):
            if each.kwarg_only:
                raise ValueError(f"{self.name}: {each.name} is keyword-only; take the * out of the schema")
            if place not in self.tensors and "Tensor" in str(each.type):
                raise ValueError(f"{self.name}: {each.name} is a list of tensors; give each its own argument")
            if each.default_value is not None and any(kind in str(each.real_type) for kind in _HELD_AS_NUMBERS):
                raise ValueError(f"{self.name}: the only default that {each.name} can have is None")
        if any(str(each.type) != "Tensor" or each.alias_info is not None for each in parsed.returns):
            raise ValueError(f"{self.name}: each output must be a new Tensor")
