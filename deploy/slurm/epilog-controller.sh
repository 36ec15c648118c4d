#!/bin/sh
# Slurm's EpilogSlurmctld, for summaries within seconds of a job's end. A job stays COMPLETING while this runs,
# so it only leaves a file for flopwatch-sync.path. tmpfiles.conf makes the folder.
/usr/bin/touch /run/flopwatch-sync/job-ended 2>/dev/null
exit 0
