#!/bin/sh
# Slurm's Epilog, with a level 1 diagnostic after each GPU job. It always succeeds: Slurm would drain the
# node for any failure, past the cap and whoever is at fault.
/usr/local/bin/flopwatch slurm epilog
if [ -n "${SLURM_JOB_GPUS:-}" ]; then
  /usr/local/bin/flopwatch health --diag 1 2>&1 >/dev/null | /usr/bin/logger -t flopwatch
fi
exit 0
