#!/bin/sh
# Slurm's EpilogSlurmctld, for summaries within seconds of a job's end. It only wakes flopwatch-sync.path,
# so the controller never waits on a database or a shared filesystem.
(
  # The nodes and slurmdbd have their last word by then.
  /bin/sleep 15
  : >/run/flopwatch-sync/job-ended
) </dev/null >/dev/null 2>&1
exit 0
