"""Select torch's device and floating-point precision."""

import torch


def get_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_bfloat16() -> bool:
    """Return whether the device supports bfloat16 natively. Emulation is slower than float32."""
    if get_device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return get_device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def select_dtype(bfloat16: bool) -> torch.dtype:
    return torch.bfloat16 if bfloat16 and has_bfloat16() else torch.float32


def use_mixed_precision(bfloat16: bool) -> torch.autocast:
    return torch.autocast(get_device().type, torch.bfloat16, enabled=bfloat16 and has_bfloat16())
