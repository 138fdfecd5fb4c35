"""What the tree kernels need from the processor: bit tricks, a vector compare, random numbers.

Indices are unsigned throughout, which spares numba's check for negative ones.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from cetalab.compute.compilation import intrinsic, step

u64 = np.uint64
ZERO = u64(0)
ONE = u64(1)
SET = np.int8(-1)


@intrinsic
def lowest_bit(_typing: Any, word: Any) -> Any:
    """Index of a word's lowest set bit, or 64."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return types.uint64(types.uint64), emit


@intrinsic
def bit_length(_typing: Any, word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(64), builder.ctlz(args[0], ir.IntType(1)(0)))

    return types.uint64(types.uint64), emit


@intrinsic
def count_bits(_typing: Any, word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), emit


@intrinsic
def either(_typing: Any, _condition: Any, _if_so: Any, _if_not: Any) -> Any:
    """One of two words, chosen without a branch that the processor would have to guess."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.uint64(types.boolean, types.uint64, types.uint64), emit


@intrinsic
def take_flags(_typing: Any, flags: Any, start: Any) -> Any:
    """Return 64 bytes of 0 or ``SET`` as the bits of one word, and clear them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())
        zeros = ir.Constant(vector, None)
        raised = builder.icmp_signed("<", builder.load(address, align=1), zeros)
        builder.store(zeros, address, align=1)
        return builder.bitcast(raised, ir.IntType(64))

    return types.uint64(flags, types.uint64), emit


@step
def random_word(state: np.ndarray) -> np.uint64:
    """Advance the one-element SplitMix64 ``state`` and return 64 random bits."""
    state[0] += u64(0x9E3779B97F4A7C15)
    word = state[0]
    word = (word ^ (word >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> u64(27))) * u64(0x94D049BB133111EB)
    return word ^ (word >> u64(31))


@step
def random_below(state: np.ndarray, limit: np.uint64) -> np.uint64:
    """A random integer in [0, limit), for a limit below 2**32."""
    return ((random_word(state) >> u64(32)) * u64(limit)) >> u64(32)


@step
def draw_next(state: np.ndarray, pool: np.ndarray, drawn: np.uint64, end: np.uint64) -> np.uint64:
    """Swap a random one of ``pool[drawn:end]`` to ``drawn``: a step of Fisher and Yates."""
    chosen = drawn + random_below(state, end - drawn)
    item = pool[chosen]
    pool[chosen] = pool[drawn]
    pool[drawn] = item
    return u64(item)
