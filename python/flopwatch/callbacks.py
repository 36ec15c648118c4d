"""Callbacks for Hugging Face's Trainer and for Lightning. Each imports its framework only when it is made."""

from __future__ import annotations

import importlib
import sys
import time
from typing import Any

from flopwatch.steps import add_to_next_step, step


class _Pauses:
    """Between two batches a trainer fetches the next, so that time counts as waiting for data."""

    def __init__(self) -> None:
        self._since: float | None = None

    def begin(self) -> None:
        self._since = time.perf_counter()

    def end(self) -> None:
        if self._since is not None:
            add_to_next_step("data_wait_seconds", time.perf_counter() - self._since)
        self._since = None


class _TrainerHooks:
    def __init__(self) -> None:
        self._pauses = _Pauses()
        self._tokens_seen = 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._tokens_seen = state.num_input_tokens_seen

    def on_step_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._pauses.end()

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        # The Trainer counts all ranks' tokens, and only with include_num_input_tokens_seen.
        tokens = (state.num_input_tokens_seen - self._tokens_seen) / args.world_size
        self._tokens_seen = state.num_input_tokens_seen
        samples = args.train_batch_size * args.gradient_accumulation_steps
        step(state.global_step, samples=samples, tokens=tokens or None)
        self._pauses.begin()

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **others: Any) -> None:
        if logs and "loss" in logs:
            step(state.global_step, loss=logs["loss"])
        self._pauses.begin()

    def on_evaluate(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._pauses.begin()

    on_save = on_evaluate


class _LightningHooks:
    def __init__(self) -> None:
        self._pauses = _Pauses()
        self._told = 0

    def on_train_batch_start(self, trainer: Any, *others: Any, **named: Any) -> None:
        self._pauses.end()

    def on_train_batch_end(self, trainer: Any, module: Any, outputs: Any, *others: Any, **named: Any) -> None:
        if trainer.global_step != self._told:
            self._told = trainer.global_step
            # Reading the loss waits for the GPU, so only as often as Lightning itself does.
            is_due = self._told % max(1, trainer.log_every_n_steps) == 0
            loss = outputs.get("loss") if is_due and isinstance(outputs, dict) else None
            if loss is not None and module.automatic_optimization:
                loss = loss * trainer.accumulate_grad_batches  # Lightning has divided by it.
            step(self._told, loss=loss)
        self._pauses.begin()

    def on_validation_end(self, trainer: Any, *others: Any, **named: Any) -> None:
        self._pauses.begin()

    on_train_epoch_start = on_validation_end


def _callback(hooks: type, module: str, base: str) -> Any:
    # Launchers that spawn pickle their callbacks, so each knows how to be made again.
    members = {"__reduce__": lambda self: (_callback, (hooks, module, base))}
    return type("FlopwatchCallback", (hooks, getattr(importlib.import_module(module), base)), members)()


def trainer_callback() -> Any:
    """For `Trainer(callbacks=[...])`."""
    return _callback(_TrainerHooks, "transformers", "TrainerCallback")


def lightning_callback() -> Any:
    """For `lightning.Trainer(callbacks=[...])`, under whichever of its two names was imported."""
    module = "lightning.pytorch" if "lightning.pytorch" in sys.modules else "pytorch_lightning"
    return _callback(_LightningHooks, module, "Callback")
