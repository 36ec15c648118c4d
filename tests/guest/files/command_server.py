"""Runs the commands that come over a virtio port, one line of JSON each way."""

import json
import os
import pwd
import subprocess
import time


def run(command, user, seconds):
    account = pwd.getpwnam(user)
    result = subprocess.run(
        ["timeout", "--kill-after=5", str(seconds), "bash", "-ec", command],
        user=account.pw_uid,
        group=account.pw_gid,
        extra_groups=[],
        cwd=account.pw_dir,
        env={**os.environ, "HOME": account.pw_dir, "USER": user, "LOGNAME": user},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    return {"status": result.returncode, "out": result.stdout, "err": result.stderr}


port = os.open("/dev/virtio-ports/commands", os.O_RDWR)
with open(port) as requests, open(port, "w", closefd=False) as answers:
    print("{}", file=answers, flush=True)
    while True:
        if line := requests.readline():
            print(json.dumps(run(**json.loads(line))), file=answers, flush=True)
        else:
            time.sleep(0.2)
