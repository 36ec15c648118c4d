#!/bin/sh
# Slurm's HealthCheckProgram. Whether a fault drains the node is up to [drain] in the settings.
exec /usr/local/bin/flopwatch health >/dev/null
