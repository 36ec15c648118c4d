"""Tells the simulated GPU (../simulated_gpu.py) when a program does what would run on a real one.

It watches the entries to a few functions of PyTorch and JAX through sys.monitoring (Python 3.12), which
leaves no frame and no thread in the program. It knows nothing of the case's labels or of flopwatch.
"""

from __future__ import annotations

import mmap
import os
import re
import sys
from types import CodeType
from typing import Any

# The first byte of the file RANK.PID.
HOST, WORK, COLLECTIVE, ASYNCHRONOUS = b"HWCA"
# By FILE:FUNCTION. All that a HOST function calls is the host's too, such as a transform that is a Module.
SPANS = {
    WORK: r"torch/(nn/modules/module.py:_wrapped_call_impl|autograd/__init__.py:(backward|grad)"
    r"|optim/(?P<optimizer>\w+).py:(?P=optimizer))",
    COLLECTIVE: r"torch/distributed/distributed_c10d.py:"
    r"(all_\w+|reduce\w*|broadcast\w*|barrier|gather\w*|send|recv)",
    HOST: r"torch/(utils/data/(dataloader.py:__next__|_utils/worker.py:_worker_loop)"
    r"|_dynamo/convert_frame.py:_compile)|jax/_src/compiler.py:compile_or_get_cached",
    # From then on, JAX's own threads do the device's work.
    ASYNCHRONOUS: r"jax/_src/xla_bridge.py:make_cpu_client",
}
PATTERN = re.compile("|".join(f"(?P<{chr(state)}>/(?:{names})$)" for state, names in SPANS.items()))
TOOL = 4  # An id that sys.monitoring reserves for nobody.
monitoring: Any = getattr(sys, "monitoring", None)


class Duty:
    def __init__(self) -> None:
        self.kinds: dict[CodeType, int] = {}
        self.forget()

    def forget(self) -> None:
        self.open: list[int] = []
        self.resting = HOST
        self.shared: mmap.mmap | None = None

    def share(self) -> mmap.mmap:
        distributed: Any = sys.modules.get("torch.distributed")
        rank = distributed.get_rank() if distributed and distributed.is_initialized() else 0
        with open(f"{os.environ['CASEBOOK_DUTY']}/{rank}.{os.getpid()}", "w+b", buffering=0) as file:
            file.write(bytes([HOST]))
            return mmap.mmap(file.fileno(), 1)

    def tell(self) -> None:
        state = self.resting if not self.open else HOST if HOST in self.open else self.open[-1]
        if self.shared is None and state != HOST:
            self.shared = self.share()
        if self.shared is not None:
            self.shared[0] = state

    def entered(self, code: CodeType, _offset: int) -> Any:
        if code not in self.kinds:
            match = PATTERN.search(f"{code.co_filename}:{code.co_name}")
            if not match:
                return monitoring.DISABLE
            self.kinds[code] = ord(str(match.lastgroup))
            monitoring.set_local_events(TOOL, code, monitoring.events.PY_RETURN)
        if self.kinds[code] == ASYNCHRONOUS:
            self.resting = ASYNCHRONOUS
        self.open.append(self.kinds[code])
        self.tell()
        return None

    def left(self, code: CodeType, _offset: int, _value: object) -> None:
        if self.open and code in self.kinds:
            self.open.pop()
            self.tell()


duty = Duty()
os.register_at_fork(after_in_child=duty.forget)
monitoring.use_tool_id(TOOL, "casebook")
monitoring.register_callback(TOOL, monitoring.events.PY_START, duty.entered)
monitoring.register_callback(TOOL, monitoring.events.PY_RETURN, duty.left)
monitoring.register_callback(TOOL, monitoring.events.PY_UNWIND, duty.left)
monitoring.set_events(TOOL, monitoring.events.PY_START | monitoring.events.PY_UNWIND)
