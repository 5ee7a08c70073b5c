"""Stand-ins in torch for the compiled kernels of vLLM's CPU build, which its CUDA wheel lacks."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

#: Layers look these up when they are built, and then run their definitions in plain torch.
_NEVER_CALLED = (
    *("silu_and_mul", "mul_and_silu", "gelu_and_mul", "gelu_tanh_and_mul", "fatrelu_and_mul"),
    *("gelu_new", "gelu_fast", "gelu_quick", "gelu_tanh", "relu_squared", "relu2_no_mul"),
    "activation_lut_bf16",
)
_GATES: dict[str, Callable[[Any], Any]] = {
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": functools.partial(functional.gelu, approximate="tanh"),
}
_KERNELS: dict[str, Callable[..., Any]] = {}


def install() -> None:
    for name, kernel in {**dict.fromkeys(_NEVER_CALLED, _absent), **_KERNELS}.items():
        setattr(torch.ops._C, name, kernel)
    # vLLM has further kernels for these instructions. Without them, every CPU takes one path.
    for feature in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        setattr(torch.cpu, feature, lambda: False)


def _absent(*args: Any) -> None:
    raise NotImplementedError("Portproof has no stand-in for this compiled kernel")


def _kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    _KERNELS[function.__name__] = function
    return function


@_kernel
def init_cpu_memory_env(nodes: Any) -> None:
    """It binds memory to a NUMA node, which changes no result."""


@_kernel
def compute_slot_mapping_kernel_impl(
    starts: Any, positions: Any, table: Any, slots: Any, block_size: int
) -> None:
    requests = torch.repeat_interleave(starts.diff().long())
    at = positions[: len(requests)]
    slots[: len(at)] = table[requests, at // block_size] * block_size + at % block_size


@_kernel
def prepack_moe_weight(weight: Any, packed: Any, isa: str) -> None:
    packed.copy_(weight)


@_kernel
def cpu_fused_moe(out: Any, x: Any, w13: Any, w2: Any, *rest: Any) -> None:
    bias13, bias2, shares, chosen, already_weighted, activation, _ = rest
    total = torch.zeros_like(x)
    for expert in chosen.unique().tolist():
        rows, rank = (chosen == expert).nonzero(as_tuple=True)
        up = functional.linear(x[rows], w13[expert], None if bias13 is None else bias13[expert])
        if activation == "relu2_no_mul":
            inner = up.relu().square()
        else:
            gate, up = up.chunk(2, -1)
            inner = _GATES[activation](gate) * up
        down = functional.linear(inner, w2[expert], None if bias2 is None else bias2[expert])
        share = 1 if already_weighted else shares[rows, rank, None].to(x.dtype)
        total.index_add_(0, rows, down * share)
    out.copy_(total)


@_kernel
def causal_conv1d_update_cpu_vec(x: Any, states: Any, weight: Any, bias: Any, *rest: Any) -> Any:
    """One new token for each request. A state starts with the inputs before it."""
    activation, slots, starts, _ = rest
    if x.dim() != 2 or (starts is not None and len(starts) != len(x) + 1):
        _absent()
    slots, past = slots.reshape(len(x), -1)[:, 0].long(), weight.shape[1] - 1
    window = torch.cat([states[slots, :, :past].to(x.dtype), x[:, :, None]], -1)
    states[slots, :, :past] = window[:, :, 1:].to(states.dtype)
    out = (window * weight).sum(-1) + (0 if bias is None else bias)
    return functional.silu(out) if activation else out


@_kernel
def fused_gdn_gating_cpu(log_rate: Any, a: Any, b: Any, bias: Any) -> tuple[Any, Any]:
    """A gated delta net's log of decay, and its rate of writing."""
    decay = -log_rate.float().exp() * functional.softplus(a.float() + bias)
    return decay[None], b.float().sigmoid()[None]


def _delta_rule(
    inputs: tuple[Any, ...], starts: Any, states: Any, slots: Any, kept: Callable[[int, int], int]
) -> Any:
    """Each request starts from the state in its slot. `kept(request, tokens)` is the slot that gets
    its state after so many tokens, or -1."""
    q, k, v, decay, rate = (one.float() for one in inputs)
    q, k = (one * (one.square().sum(-1, keepdim=True) + 1e-6).rsqrt() for one in (q, k))
    q, k = (one.repeat_interleave(v.shape[1] // k.shape[1], 1)[:, :, None] for one in (q, k))
    out, decay, rate = torch.empty_like(v), decay.exp()[..., None, None], rate[..., None, None]
    bounds = starts.tolist()
    for request, slot in enumerate(slots.tolist()):
        state = states[slot].float().reshape(v.shape[1], k.shape[-1], v.shape[-1])
        for done, at in enumerate(range(bounds[request], bounds[request + 1]), 1):
            state = state * decay[at]
            state.baddbmm_(k[at].mT, (v[at, :, None] - k[at] @ state) * rate[at])
            out[at] = (q[at] @ state)[:, 0]
            if (keeper := kept(request, done)) >= 0:
                states[keeper] = state.reshape(states.shape[1:]).to(states.dtype)
    return (out * q.shape[-1] ** -0.5).to(inputs[2].dtype)


@_kernel
def chunk_gated_delta_rule_cpu(*args: Any) -> tuple[Any, Any]:
    *inputs, states, _, starts, _, _, slots, _ = args[:12]
    marked, marks = args[12:] or (None, None)
    lengths, own = starts.diff().tolist(), slots.tolist()

    def kept(request: int, done: int) -> int:
        if done == lengths[request]:
            return int(own[request])
        return int(marks[request]) if marked is not None and done == marked[request] else -1

    return _delta_rule(tuple(one[0] for one in inputs), starts, states, slots, kept)[None], states


def _gated(log_rate: Any, bias: Any, q: Any, k: Any, v: Any, a: Any, b: Any) -> tuple[Any, ...]:
    gates = fused_gdn_gating_cpu(log_rate, a, b, bias)
    return (*(one.flatten(0, -3) for one in (q, k, v)), *(gate[0] for gate in gates))


@_kernel
def fused_sigmoid_gating_delta_rule_update_cpu(*args: Any) -> Any:
    states, slots, starts = args[7:10]
    out = _delta_rule(_gated(*args[:7]), starts, states, slots, lambda at, _: int(slots[at]))
    return out[:, None]


@_kernel
def fused_sigmoid_gating_delta_rule_update_spec_cpu(*args: Any) -> Any:
    """Each draft token leaves its state in a slot of its own. The last accepted one's goes on."""
    states, slots, accepted, starts = args[7:11]
    last = slots[torch.arange(len(slots)), (accepted.long() - 1).clamp(min=0)]
    return _delta_rule(
        _gated(*args[:7]), starts, states, last, lambda at, done: int(slots[at, done - 1])
    )
