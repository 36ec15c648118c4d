"""Trains with W&B (offline) and MLflow active, sends the report, and prints what each of them reads back."""

import glob
import json
import time

import flopwatch
import mlflow
import pandas
import wandb
from wandb.proto.wandb_internal_pb2 import Record
from wandb.sdk.internal.datastore import DataStore


class Images:
    def __getitem__(self, index):
        time.sleep(0.1)


def wandb_summary():
    store, summary = DataStore(), {}
    store.open_for_scan(*glob.glob("wandb/offline-run-*/*.wandb"))
    while data := store.scan_data():
        change = Record.FromString(data).summary
        summary.update({item.key: json.loads(item.value_json) for item in change.update})
        for item in change.remove:
            del summary[item.key]
    return summary


def mlflow_entries(run_id):
    data = mlflow.get_run(run_id).data
    return {**data.tags, **data.metrics}


with flopwatch.watch("slow", "--interval", "200ms") as slow:
    for index in range(25):
        Images()[index]
        flopwatch.step(loss=2.5)
with flopwatch.watch("unseen", "--no-stacks"):
    pass
told = {"without_a_run": slow.send_report(), "report": slow.report()}
told["columns"] = pandas.DataFrame(slow.series()).select_dtypes("number").columns.tolist()

with wandb.init() as tracked, mlflow.start_run() as started:
    told["sent"] = slow.send_report()
    told["mlflow"] = mlflow_entries(started.info.run_id)
    flopwatch.send_report()
    told["mlflow_later"] = mlflow_entries(started.info.run_id)
    mlflow.delete_run(started.info.run_id)
    told["sent_to_a_deleted_run"] = slow.send_report()
    mlflow.MlflowClient().restore_run(started.info.run_id)
    told["wandb_step"] = tracked.step
wandb.teardown()  # Its file is whole only then.
told["wandb"] = wandb_summary()
print(json.dumps(told))
