"""A few numbers that compiled code works on at once, in the processor's vector lanes.

numba vectorises only long loops whose steps do not depend on each other. `Lanes` serve the
others. They take ``+ - * / & | ^ >> >=`` with lanes of their own kind, or with one number on
the right. LLVM fits them to whatever registers the processor has. Whole numbers are below 2**31
where they are compared.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from cetalab.compute.compilation import intrinsic

INDEX = ir.IntType(32)
# The builder's method for real numbers and for whole ones.
INSTRUCTIONS = {
    operator.add: ("fadd", "add"),
    operator.sub: ("fsub", "sub"),
    operator.mul: ("fmul", "mul"),
    operator.truediv: ("fdiv", None),
    operator.and_: (None, "and_"),
    operator.or_: (None, "or_"),
    operator.xor: (None, "xor"),
    operator.rshift: (None, "lshr"),
}


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype = dtype
        self.width = width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


@intrinsic(prefer_literal=True)
def repeated(_typing: Any, number: Any, width: Any) -> Any:
    """``width`` lanes that all hold the number."""
    lanes = Lanes(types.unliteral(number), width.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[0], number, lanes)

    return lanes(number, width), emit


@intrinsic(prefer_literal=True)
def load(_typing: Any, array: Any, start: Any, width: Any) -> Any:
    """``width`` numbers of a contiguous array, counted flat. Nothing checks its bounds."""
    lanes = Lanes(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, args, lanes)
        return builder.load(address, typ=context.get_value_type(lanes), align=1)

    return lanes(array, types.uint64, width), emit


@intrinsic
def store(_typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args, lanes), align=1)

    return types.none(array, types.uint64, Lanes(array.dtype, lanes.width)), emit


@intrinsic
def lane(_typing: Any, lanes: Any, place: Any) -> Any:
    """The number in one lane."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return lanes.dtype(lanes, types.intp), emit


@intrinsic
def pushed(_typing: Any, number: Any, lanes: Any) -> Any:
    """The number in the first lane, and each lane's in the next."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(args[1], args[0], INDEX(0))
        order = [lanes.width, *range(lanes.width - 1)]
        return builder.shuffle_vector(args[1], first, ir.VectorType(INDEX, lanes.width)(order))

    return lanes(lanes.dtype, lanes), emit


@intrinsic
def widened(_typing: Any, lanes: Any) -> Any:
    """Whole numbers in 64 bits."""
    wide = Lanes(types.uint64, lanes.width)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.zext(args[0], context.get_value_type(wide))

    return wide(lanes), emit


@intrinsic
def viewed(_typing: Any, lanes: Any, dtype: Any) -> Any:
    """The same bits as numbers of another type of that size."""
    other = Lanes(dtype.instance_type, lanes.width)

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(other))

    return other(lanes, dtype), emit


@intrinsic
def larger(_typing: Any, lanes: Any, others: Any) -> Any:
    """The larger real number in each lane."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _larger(builder, args[0], _as_lanes(context, builder, args[1], others, lanes))

    return lanes(lanes, others), emit


@intrinsic
def larger_whole(_typing: Any, lanes: Any, others: Any) -> Any:
    """The larger signed whole number in each lane."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *args), *args)

    return lanes(lanes, lanes), emit


@intrinsic
def clipped_sum(_typing: Any, lanes: Any, others: Any) -> Any:
    """The sum of signed whole numbers, which stops at the ends of their type's range."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = args[0].type
        name = f"llvm.sadd.sat.v{lanes.width}i{lanes.dtype.bitwidth}"
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 2), name
        )
        return builder.call(add, args)

    return lanes(lanes, lanes), emit


@intrinsic
def largest(_typing: Any, lanes: Any) -> Any:
    """The largest of the real numbers, whose width is a power of two."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        left = args[0]
        while half := left.type.count // 2:
            order = ir.VectorType(INDEX, half)
            halves = [order(list(range(start, start + half))) for start in (0, half)]
            left = _larger(builder, *(builder.shuffle_vector(left, left, each) for each in halves))
        return builder.extract_element(left, INDEX(0))

    return lanes.dtype(lanes), emit


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _address(context: Any, builder: Any, array: Any, args: Any, lanes: Lanes) -> Any:
    data = context.make_array(array)(context, builder, args[0]).data
    address = builder.gep(data, [args[1]])
    return builder.bitcast(address, context.get_value_type(lanes).as_pointer())


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if kind == lanes:
        return value
    empty = cgutils.get_null_value(context.get_value_type(lanes))
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, number, INDEX(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INDEX, lanes.width)(None))


class _Operator(AbstractTemplate):
    def generic(self, args: Any, _keywords: Any) -> Any:
        left, right = args
        if isinstance(left, Lanes) and (right == left or isinstance(right, types.Number)):
            return left(left, right)
        return None


def _define(operation: Any, build: Callable[[Any, Lanes, Any, Any], Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, other = signature.args
        return build(builder, lanes, args[0], _as_lanes(context, builder, args[1], other, lanes))

    infer_global(operation)(_Operator)
    lower_builtin(operation, Lanes, types.Any)(emit)


def _instruction(real: Any, whole: Any) -> Callable[[Any, Lanes, Any, Any], Any]:
    def build(builder: Any, lanes: Lanes, left: Any, right: Any) -> Any:
        if isinstance(lanes.dtype, types.Float):
            return getattr(builder, real)(left, right, flags=["contract"])
        return getattr(builder, whole)(left, right)

    return build


def _at_least(builder: Any, _lanes: Lanes, left: Any, right: Any) -> Any:
    """All bits set in each lane where it is so."""
    return builder.sext(builder.icmp_signed(">=", left, right), left.type)


for _operation, _names in INSTRUCTIONS.items():
    _define(_operation, _instruction(*_names))
_define(operator.ge, _at_least)


@intrinsic
def with_first(_typing: Any, number: Any, lanes: Any) -> Any:
    """The lanes with that number in place of the first, which is quicker than `pushed`."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.insert_element(args[1], args[0], context.get_constant(types.int32, 0))

    return lanes(lanes.dtype, lanes), emit
