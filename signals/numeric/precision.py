"""Half-width arithmetic for torch, on the processors where it is two to three times as fast."""

import torch


def fast_arithmetic() -> torch.autocast:
    has_bfloat16 = any(torch.cpu.get_capabilities().get(f) for f in ("avx512_bf16", "amx_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16)
