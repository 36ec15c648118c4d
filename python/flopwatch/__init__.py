"""Tells flopwatch of a training job's steps, and brings its answers back into Python."""

from flopwatch.callbacks import lightning_callback, trainer_callback
from flopwatch.loader import timed
from flopwatch.notebook import send_report, watch
from flopwatch.program import Error
from flopwatch.run import Run
from flopwatch.steps import is_watched, step

__all__ = [
    "Error",
    "Run",
    "is_watched",
    "lightning_callback",
    "send_report",
    "step",
    "timed",
    "trainer_callback",
    "watch",
]
