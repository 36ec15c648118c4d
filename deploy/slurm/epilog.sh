#!/bin/sh
# Slurm's Epilog. It succeeds even without flopwatch, since a failure drains the node.
/usr/local/bin/flopwatch slurm epilog
exit 0
