"""Registers a kernel with PyTorch's dispatcher.

torch.library.custom_op would do the same, but each call would pass through the dispatcher twice.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ._compiling import offer_direct_call, trace_backward_afresh
from ._gradient import Gradient, Recorded
from ._schema import Schema

_AUTOCAST = torch._C.DispatchKeySet(torch.DispatchKey.AutocastCUDA)
_LOWERED_BY_AUTOCAST = (torch.float32, torch.float16, torch.bfloat16)

# For the bits of a dispatcher's key set: whether nothing lies between autograd and the kernel.
_is_direct: dict[int, bool] = {}


def check_devices(schema: Schema, inputs: tuple[Any, ...]) -> None:
    first = None
    for place in schema.tensors:
        tensor = inputs[place]
        if tensor is None:
            continue
        if not tensor.is_cuda:
            raise ValueError(f"{schema.name}: {schema.inputs[place]} is on {tensor.device}, but must be on a GPU")
        if first is None:
            first, device = place, tensor.get_device()
        elif tensor.get_device() != device:
            raise ValueError(
                f"{schema.name}: {schema.inputs[place]} is on {tensor.device},"
                f" but {schema.inputs[first]} on {inputs[first].device}"
            )


def _has_tangent(given: tuple[object, ...]) -> bool:
    return any(isinstance(each, Tensor) and forward_ad.unpack_dual(each).tangent is not None for each in given)


class _Registration:
    """The dispatcher's entries for one name. They stay, since graphs may hold them, and only the functions change."""

    outputs: Callable[..., Any]
    launch: Callable[..., object]
    gradient: Gradient
    autocast: frozenset[int]

    def __init__(self, schema: Schema) -> None:
        self.schema, self.has_one_output = schema, len(schema.outputs) == 1
        namespace, name = schema.name.split("::")
        self.library = torch.library.Library(namespace, "FRAGMENT")
        self.library.define(schema.text, tags=(torch.Tag.needs_exact_strides, torch.Tag.pt2_compliant_tag))
        self.overload = getattr(getattr(torch.ops, namespace), name).default
        # For every device, so that the error for a wrong one names the argument.
        self.library.impl(name, self.run, "CompositeExplicitAutograd")
        self.library.impl(name, self.record, "Autograd", with_keyset=True)
        self.library.impl(name, self.cast, "AutocastCUDA")
        torch.library.register_fake(schema.name, self.fake, lib=self.library)
        self.overload.from_inductor = self.run_unchecked

    def fake(self, *given: object) -> object:
        offer_direct_call(self.schema.name)
        inputs = given + self.schema.defaults[len(given) :]
        if not all(each.is_meta for each in inputs if isinstance(each, Tensor)):
            check_devices(self.schema, inputs)
        return self.outputs(*inputs)

    def run(self, *given: object) -> object:
        inputs = given + self.schema.defaults[len(given) :]  # the dispatcher leaves out those at their defaults
        check_devices(self.schema, inputs)
        return self.run_unchecked(*inputs)

    def run_unchecked(self, *inputs: object) -> object:
        made = self.outputs(*inputs)
        if self.has_one_output:
            self.launch(made, *inputs)
        else:
            self.launch(*made or (), *inputs)
        return made

    def record(self, keys: torch.DispatchKeySet, *given: Any) -> object:
        if forward_ad._current_level >= 0 and _has_tangent(given):
            raise NotImplementedError(f"{self.schema.name} has no derivative in forward mode")
        if torch.is_grad_enabled() and torch._C._any_requires_grad(*given):
            if self.schema.written:
                raise RuntimeError(f"{self.schema.name} writes to an input, so no input may require a gradient")
            trace_backward_afresh()
            inputs = given + self.schema.defaults[len(given) :]
            return Recorded.apply(self.gradient, lambda: self.pass_on(keys, given), *inputs)
        for place in self.schema.written:
            if place < len(given) and given[place] is not None:
                torch.autograd.graph.increment_version(given[place])
        bits = keys.raw_repr()
        if bits not in _is_direct:
            _is_direct[bits] = (
                keys & torch._C._after_autograd_keyset
            ).highestPriorityTypeId() == torch.DispatchKey.CUDA
        return self.run(*given) if _is_direct[bits] else self.pass_on(keys, given)

    def pass_on(self, keys: torch.DispatchKeySet, given: tuple[object, ...]) -> object:
        with torch._C._AutoDispatchBelowADInplaceOrView():
            return self.overload.redispatch(keys & torch._C._after_autograd_keyset, *given)

    def cast(self, *given: Any) -> object:
        dtype = torch.get_autocast_dtype("cuda")
        with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST):
            lowered = (
                each.to(dtype)
                if place in self.autocast and each is not None and each.dtype in _LOWERED_BY_AUTOCAST
                else each
                for place, each in enumerate(given)
            )
            return self.overload(*lowered)


_registrations: dict[str, _Registration] = {}


def operator(
    schema: str,
    *,
    outputs: Callable[..., Tensor | tuple[Tensor, ...]] | None = None,
    launch: Callable[..., object],
    backward: Callable[..., Mapping[str, Tensor | None]] | None = None,
    non_differentiable: Collection[str] = (),
    autocast: Collection[str] = (),
) -> Callable[..., Any]:
    """Makes a PyTorch operator, which is also `torch.ops.NAMESPACE.NAME`.

    Args:
        schema: As in "mine::layer(Tensor x, Tensor w, Tensor? bias=None) -> Tensor y".
        outputs: Takes the inputs, and gives new, unfilled outputs. Under torch.compile it sees fake tensors.
        launch: Takes the outputs and then the inputs, and launches the kernels.
        backward: Takes the outputs' gradients, and then by name any inputs and outputs, which are saved for it, and
            `needs`, the names of the inputs that need gradients. It gives a dict of those gradients.
        non_differentiable: The outputs that have no gradient.
        autocast: The inputs that torch.autocast converts.

    Another call with the same schema replaces the functions.
    """
    parsed = Schema(schema)
    if (outputs is None) != (not parsed.outputs):
        raise TypeError(f"{parsed.name}: `outputs` must be given if, and only if, the schema has outputs")
    gradient = Gradient(parsed, backward, non_differentiable)
    read = {parsed.inputs[place]: place for place in parsed.tensors if place not in parsed.written}
    if unknown := sorted(set(autocast) - set(read)):
        raise ValueError(
            f"{parsed.name}: autocast names {unknown}, but the tensors that it only reads are {list(read)}"
        )

    if parsed.name not in _registrations:
        _registrations[parsed.name] = _Registration(parsed)
    registration = _registrations[parsed.name]
    if registration.schema.text != parsed.text:
        raise ValueError(f"{parsed.name} exists as {registration.schema.text}; another schema needs another name")
    registration.outputs = outputs or (lambda *inputs: None)
    registration.launch = launch
    registration.gradient = gradient
    registration.autocast = frozenset(read[name] for name in autocast)
    overload: Callable[..., Any] = registration.overload
    return overload
