#!/bin/sh
# Slurm's Prolog. It succeeds even without flopwatch, since a failure drains the node.
/usr/local/bin/flopwatch slurm prolog
exit 0
