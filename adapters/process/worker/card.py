"""Asking NVML, the library behind nvidia-smi, how the GPU is doing while it is timed."""

from __future__ import annotations

import ctypes
from typing import Any

_SM_CLOCK, _MEMORY_CLOCK = 1, 2
#: NVML's bits for why the clocks are held down. Idling, and clocks set on purpose, are left out.
_THROTTLES = {
    0x04: "the power cap",
    0x08: "a hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "the power brake",
}
_MOST_PROCESSES, _PROCESS_BYTES = 1024, 24


class Card:
    """The GPU of this thread's CUDA context. Raises `OSError` where NVML cannot find it."""

    def __init__(self) -> None:
        driver, self._nvml = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libnvidia-ml.so.1")
        device, self._handle = ctypes.c_int(0), ctypes.c_void_p()
        # NVML numbers the cards in its own way, whatever CUDA_VISIBLE_DEVICES says.
        address = ctypes.create_string_buffer(32)
        try:
            driver.cuCtxGetDevice(ctypes.byref(device))  # With no context, the first card.
            status = (
                driver.cuDeviceGetPCIBusId(address, len(address), device)
                or self._nvml.nvmlInit_v2()
                or self._nvml.nvmlDeviceGetHandleByPciBusId_v2(address, ctypes.byref(self._handle))
            )
        except AttributeError as error:
            raise OSError(str(error)) from None
        if status:
            raise OSError(f"NVML does not find the card (error {status})")

    def state(self) -> dict[str, Any]:
        """A figure is None where the driver does not give it, as on a part of a card (MIG)."""
        reasons = self._ask("GetCurrentClocksThrottleReasons", ctypes.c_ulonglong()) or 0
        count = ctypes.c_uint(_MOST_PROCESSES)
        table = ctypes.create_string_buffer(_MOST_PROCESSES * _PROCESS_BYTES)
        return {
            "mhz": self._ask("GetClockInfo", ctypes.c_uint(), _SM_CLOCK),
            "most_mhz": self._ask("GetMaxClockInfo", ctypes.c_uint(), _SM_CLOCK),
            "memory_mhz": self._ask("GetClockInfo", ctypes.c_uint(), _MEMORY_CLOCK),
            "throttled": sorted({why for bit, why in _THROTTLES.items() if reasons & bit}),
            # A count, since inside a container the ids are not those that processes know.
            "processes": self._ask("GetComputeRunningProcesses_v3", count, after=[table]),
        }

    def _ask(self, what: str, found: Any, *before: int, after: Any = ()) -> int | None:
        function = getattr(self._nvml, f"nvmlDevice{what}", None)
        if function is None or function(self._handle, *before, ctypes.byref(found), *after):
            return None
        return int(found.value)
