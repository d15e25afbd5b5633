"""Connects an operator's backward function to autograd."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch
from torch import Tensor

from ._schema import Schema


class Gradient:
    """A backward function, or the lack of one, and what must be saved for it."""

    def __init__(
        self,
        schema: Schema,
        backward: Callable[..., Mapping[str, Tensor | None]] | None,
        non_differentiable: Collection[str],
    ) -> None:
        self.schema, self.backward = schema, backward
        if unknown := sorted(set(non_differentiable) - set(schema.outputs)):
            raise ValueError(f"{schema.name}: non_differentiable names {unknown}, but the outputs are {schema.outputs}")
        self.is_differentiable = [name not in non_differentiable for name in schema.outputs]

        parameters = [] if backward is None else list(inspect.signature(backward).parameters)
        count = sum(self.is_differentiable)
        if backward is not None and len(parameters) < count:
            raise TypeError(f"{schema.name}: backward must begin with the gradients of {count} outputs")
        places = {name: place for place, name in enumerate(schema.inputs + schema.outputs) if name}
        self.takes_needs = "needs" in parameters[count:] and "needs" not in places
        if unknown := [name for name in parameters[count:] if name not in places and name != "needs"]:
            raise TypeError(f"{schema.name}: backward takes {unknown}, but can have only needs and {list(places)}")
        self.saved = {name: places[name] for name in parameters[count:] if name in places}
        self.saved_constants = [name for name in non_differentiable if name in self.saved]

    def of_inputs(self, gradients: list[Tensor | None], values: dict[str, Any], needs: set[str]) -> list[Tensor | None]:
        name, inputs = self.schema.name, self.schema.inputs
        if self.backward is None:
            raise RuntimeError(f"{name} has no backward function, but {', '.join(sorted(needs))} needs a gradient")
        if torch.is_grad_enabled() and self.saved_constants:
            raise RuntimeError(f"{name} has no second derivative, since {self.saved_constants[0]} has no gradient")
        if all(each is None for each in gradients):
            return [None] * len(inputs)
        found = self.backward(*gradients, **values, **{"needs": needs} if self.takes_needs else {})
        if not isinstance(found, Mapping):
            raise TypeError(f"{name}: backward must give a dict of gradients by name, not a {type(found).__name__}")
        if unknown := [each for each in found if each not in inputs]:
            raise RuntimeError(f"{name}: backward gives gradients for {unknown}, but the inputs are {inputs}")
        if missing := sorted(needs - found.keys()):
            raise RuntimeError(f"{name} has no gradient for {', '.join(missing)}")
        return [found[each] if each in needs else None for each in inputs]


class Recorded(torch.autograd.Function):  # type: ignore[misc]
    """One call of an operator in autograd's graph."""

    @staticmethod
    def forward(context: Any, gradient: Gradient, run: Callable[[], Any], *inputs: object) -> object:
        made = run()
        outputs = made if isinstance(made, tuple) else (made,)
        values = {name: (inputs + outputs)[place] for name, place in gradient.saved.items()}
        context.gradient = gradient
        context.tensor_names = [name for name, value in values.items() if isinstance(value, Tensor)]
        context.save_for_backward(*(values.pop(name) for name in context.tensor_names))
        context.other_values = values
        context.set_materialize_grads(False)
        context.mark_non_differentiable(
            *(each for each, counts in zip(outputs, gradient.is_differentiable, strict=True) if not counts)
        )
        return made

    @staticmethod
    def backward(context: Any, *of_outputs: Tensor | None) -> tuple[Tensor | None, ...]:
        gradient: Gradient = context.gradient
        counted = [each for each, counts in zip(of_outputs, gradient.is_differentiable, strict=True) if counts]
        values = dict(zip(context.tensor_names, context.saved_tensors, strict=True)) | context.other_values
        needs = {name for name, need in zip(gradient.schema.inputs, context.needs_input_grad[2:], strict=True) if need}
        return None, None, *gradient.of_inputs(counted, values, needs)
