"""Tells flopwatch of a training job's steps. When the job is not watched, nothing here does anything."""

from flopwatch.callbacks import lightning_callback, trainer_callback
from flopwatch.loader import timed
from flopwatch.notebook import watch
from flopwatch.steps import is_watched, step

__all__ = ["is_watched", "lightning_callback", "step", "timed", "trainer_callback", "watch"]
