"""The ledger, on SQLite and on a real MariaDB."""

import base64
import contextlib
import gzip
import json
import os
import re
import signal
import sqlite3
import time

import pytest
from harness import CAPTURES, GIB, process_state, recorder_of, wait_for, with_captures, write_tree

HEADER = (
    "JobID|JobIDRaw|Cluster|User|Account|State|ExitCode|Start|End|NNodes|NCPUS|"
    "AllocTRES|TotalCPU|TRESUsageInTot|ConsumedEnergyRaw|AdminComment|JobName"
)
NOW = int(time.time())


def row(job, start, end, state="COMPLETED", raw=None, user="ada", name="train", comment="", usage="||"):
    times = f"{NOW + start}|{'Unknown' if end is None else NOW + end}"
    return (
        f"{job}|{raw or job}|della|{user}|cs|{state}|0:0|{times}|1|4|"
        f"cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=8G|{usage}|{comment}|{name}"
    )


def save(fw, *rows):
    write_tree(fw.folder, {"sacct.txt": "\n".join([HEADER, *rows])})
    return "sacct.txt"


@pytest.fixture(params=["sqlite", "mariadb"])
def sql(fw, request):
    if request.param == "sqlite":

        def run(text):
            with contextlib.closing(
                sqlite3.connect(fw.store / "ledger.sqlite", isolation_level=None)
            ) as database:
                return [
                    ["NULL" if cell is None else str(cell) for cell in one] for one in database.execute(text)
                ]

        return run
    server = request.getfixturevalue("mariadb")
    database = server.new_database()
    fw.env["FLOPWATCH_LEDGER"] = server.address(database)
    return lambda text: server.sql(f"USE {database}; {text}")


def test_importing_twice_changes_nothing(fw, sql):
    name = "x'); DROP TABLE slurm_jobs; -- é🙂|y"
    saved = save(
        fw, row(1, -7200, -3600, name=name), row("5_2", -900, -800, raw=7), row("9+1", -700, -600, raw=10)
    )
    for _ in range(2):
        assert fw.json("import", saved)["runs"] == 3
    assert sql("SELECT job_id, scheduler_id, gpus, gpu_type, name FROM slurm_jobs ORDER BY attempt") == [
        ["1", "1", "2", "a100", name],
        ["7", "5_2", "2", "a100", "train"],
        ["10", "9+1", "2", "a100", "train"],
    ]
    assert [fw.json("report", job)["job"]["id"] for job in ("1", "5_2", "9+1")] == [
        "della-1",
        "della-7",
        "della-10",
    ]


def test_an_older_file_does_not_undo_an_end(fw, sql):
    for state, end in [("RUNNING", None), ("TIMEOUT", -10), ("RUNNING", None)]:
        fw("import", save(fw, row(1, -100, end, state)))
    assert [(job["state"], job["duration_seconds"]) for job in fw.jobs()] == [("timeout", 90)]


def test_a_requeue_is_one_job_and_a_reused_id_is_two(fw, sql):
    month = 30 * 86400
    fw(
        "import",
        save(fw, row(1, -month, 1800 - month), row(1, -9000, -5400, "REQUEUED"), row(1, -3600, -1800)),
    )
    assert [job["gpu_hours"] for job in fw.jobs()] == [3, 1]
    assert fw.json("report", 1)["accounting"]["attempts"] == 2


def test_what_slurm_measured_is_shown_and_the_rest_is_missing(fw, sql):
    step = row(
        "1.0", -7200, -3600, user="", usage="02:00:00|cpu=02:00:00,gres/gpumem=30G,gres/gpuutil=120|5000"
    )
    fw("import", save(fw, row(1, -7200, -3600, usage="02:00:00||5000"), step, row(2, -100, -50)))
    known = fw.json("report", 1)["accounting"]
    assert [
        known[key]
        for key in ("cpu_seconds", "gpu_utilization_peak", "gpu_memory_peak_bytes", "energy_joules")
    ] == [7200, 0.6, 30 * GIB, 5000]
    assert "its peak, not a mean" in " ".join(fw("report", 1).stdout.split())
    assert sql(
        "SELECT cpu_seconds, gpu_utilization_peak, energy_joules FROM slurm_jobs WHERE job_id = '2'"
    ) == [["NULL"] * 3]
    assert [job["gpu_utilization"] for job in fw.jobs()] == [None, None]
    for command in ("summary", "get", "export"):
        fw(command, 1)


def test_pages_mix_recorded_jobs_with_the_others(fw, sql):
    fw("import", save(fw, *(row(job, -1000 + job // 2, -10) for job in range(1, 6))))
    fw("run", "--name", "recorded", "--", "true")
    seen, after = [], ()
    while page := fw.json("list", "-n", 2, *after):
        seen += [job["slurm_id"] for job in page["jobs"]]
        if not page["next"]:
            break
        after = ("--after", page["next"])
    assert seen == [None, "5", "4", "3", "2", "1"]


def test_a_ledger_of_a_later_release_is_left_alone(fw, sql):
    fw("import", save(fw, row(1, -100, -10)))
    sql("UPDATE progress SET value = '999' WHERE name = 'schema'")
    assert "later release" in fw("import", "sacct.txt", status=1).stderr


def test_a_migration_that_was_cut_short_is_finished(fw, sql):
    fw("import", save(fw, row(1, -100, -10)))
    sql("DROP TABLE measured_jobs")
    sql("UPDATE progress SET value = '2' WHERE name = 'schema'")
    fw("import", save(fw, row(2, -100, -10)))
    assert (sql("SELECT COUNT(*) FROM slurm_jobs"), sql("SELECT COUNT(*) FROM measured_jobs")) == (
        [["2"]],
        [["0"]],
    )


def record_and_account(fw):
    slurm = {
        "SLURM_JOB_ID": "1",
        "SLURM_CLUSTER_NAME": "della",
        "SLURM_CPUS_ON_NODE": "4",
        "SLURM_JOB_GPUS": "0",
        "USER": "ada",
    }
    report = fw.record(env=slurm)
    save(fw, row(1, -100, int(time.time()) - NOW + 1, user=report["job"]["user"]))
    fw.install_tool("sacct", f"cat {fw.folder}/sacct.txt")
    return report


def test_rows_outlive_the_series(fw, sql, driver):
    verdict = record_and_account(fw)["verdict"]
    assert fw.json("slurm", "sync") == {"schema": 1, "accounted": 1, "measured": 1, "published": 0}
    fw("prune", "della-1")
    kept = fw.json("report", 1)
    assert (kept["verdict"]["headline"], len(kept["accounting"]["jobstats_gpus"])) == (verdict["headline"], 1)


def age(fw, pattern):
    for path in fw.store.glob(pattern):
        os.utime(path, (NOW - 3600, NOW - 3600))


def test_a_job_is_not_measured_at_every_sync(fw, driver):
    record_and_account(fw)
    fw("slurm", "sync")
    assert fw.json("slurm", "sync")["measured"] == 0


def test_a_sync_follows_a_running_job_whose_folder_is_old(fw, sql, driver):
    fw.install_tool("sacct", f"echo '{HEADER}'")
    job = fw.start()
    fw.wait_for_samples("gpu_power", 2)
    recorder = recorder_of(job.pid)
    os.kill(recorder, signal.SIGSTOP)
    wait_for(lambda: process_state(recorder) == "T")
    fw("slurm", "sync")
    os.kill(recorder, signal.SIGCONT)
    [[first]] = sql("SELECT end_ms FROM job_usage")
    # Should it die now, without another write, the next sync must still look at it.
    assert sql("SELECT COUNT(*) FROM taken_recordings") == [["0"]]
    age(fw, "jobs/*/*/*")
    wait_for(lambda: fw("slurm", "sync") and sql("SELECT end_ms FROM job_usage") > [[first]], 10)
    fw.finish(job)


def test_with_the_database_down_the_next_sync_catches_up(fw, mariadb, driver):
    database = mariadb.new_database()
    fw.env["FLOPWATCH_LEDGER"] = mariadb.address(database).replace("root@", "root:@")
    mariadb.stop()
    try:
        record_and_account(fw)
        assert "Nothing is lost" in fw("slurm", "sync", status=1).stderr
        listed = fw("list")
        assert "della-1" in listed.stdout and "left out" in listed.stderr
    finally:
        mariadb.start()
    fw("slurm", "sync")
    assert mariadb.sql(
        f"USE {database}; SELECT m.gpus, j.gpus FROM measured_jobs m JOIN slurm_jobs j ON j.id = m.slurm_id"
    ) == [["1", "2"]]


def test_a_failed_sacct_is_asked_again_for_the_same_time(fw):
    fw.install_tool("sacct", f"echo \"$*\" >> {fw.folder}/calls; echo '{HEADER}'; [ -e {fw.folder}/up ]")
    assert "sacct" in fw("slurm", "sync", status=1).stderr
    (fw.folder / "up").touch()
    fw("slurm", "sync")
    fw("slurm", "sync")
    calls = (fw.folder / "calls").read_text().splitlines()
    starts = [
        time.mktime(time.strptime(call.split("--starttime=")[1][:19], "%Y-%m-%dT%H:%M:%S")) for call in calls
    ]
    assert starts[1] - starts[0] < 120 and starts[-1] - starts[0] > 29 * 86400


JOBSTATS_TABLES = """
CREATE TABLE job_summary (id BIGINT AUTO_INCREMENT PRIMARY KEY, cluster VARCHAR(40), jobid BIGINT,
  admin_comment LONGTEXT, total_time DOUBLE, gpus INT, UNIQUE (cluster, jobid));
CREATE TABLE job_nodes (id BIGINT AUTO_INCREMENT PRIMARY KEY, job_summary_id BIGINT, node_name VARCHAR(255),
  cpus INT, total_memory BIGINT, used_memory BIGINT, total_time DOUBLE);
CREATE TABLE job_gpu_metrics (id BIGINT AUTO_INCREMENT PRIMARY KEY, job_node_id BIGINT, gpu_index VARCHAR(16),
  gpu_utilization DECIMAL(5,2), gpu_used_memory BIGINT, gpu_total_memory BIGINT);
"""


def test_jobstats_tables_with_the_chosen_metrics(fw, mariadb, driver):
    driver.set("utilization=42", "power=250")
    database = mariadb.new_database()
    mariadb.sql(f"USE {database}; {JOBSTATS_TABLES}")
    columns = (
        '[[report.columns]]\nname = "W"\nmetric = "gpu_power"\nstore = '
        'true\n[[report.columns]]\nname = "T"\nmetric = "gpu_temperature"'
    )
    write_tree(
        fw.folder,
        {
            ".config/flopwatch/config.toml": f'[jobstats]\ndatabase = "{mariadb.address(database)}"\n'
            f'write = ["database"]\n{columns}'
        },
    )
    record_and_account(fw)
    assert [fw.json("slurm", "sync")["published"] for _ in range(2)] == [1, 0]
    assert mariadb.sql(f"SELECT gpu_index, gpu_utilization FROM {database}.job_gpu_metrics") == [
        ["0", "42.00"]
    ]
    ((comment,),) = mariadb.sql(f"SELECT admin_comment FROM {database}.job_summary WHERE jobid = 1")
    stored = json.loads(gzip.decompress(base64.b64decode(comment[4:])))
    (figures,) = stored["nodes"].values()
    assert [key for key in figures if key.endswith("_avg")] == ["power_usage_milliwatts_avg"]
    assert json.loads(fw("jobstats", "-j", 1, "--store", "none").stdout) == stored


def test_sacctmgr_is_given_one_task_of_an_array(fw, driver):
    record_and_account(fw)
    text = (fw.folder / "sacct.txt").read_text().replace("\n1|1|", "\n1_9|1|")
    (fw.folder / "sacct.txt").write_text(text.replace("||train", "|COMMENT|train"))
    write_tree(
        fw.folder, {".config/flopwatch/config.toml": '[jobstats]\nwrite = ["admin_comment"]', "comment": ""}
    )
    fw.install_tool("sacct", f'cd {fw.folder}; sed "s,COMMENT,$(cat comment)," sacct.txt')
    fw.install_tool(
        "sacctmgr", f'cd {fw.folder}; [ "$1" = -V ] && exit; echo "$5" >> asked; echo "${{8#*=}}" > comment'
    )
    assert fw.json("slurm", "sync")["published"] == 1
    assert set((fw.folder / "asked").read_text().split()) == {"jobid=1_9"}
    assert (fw.folder / "comment").read_text().startswith("JS1:H4s")


SONAR = (
    "JobID,JobIDRaw,User,Account,State,Start,End,AveCPU,AveDiskRead,AveDiskWrite,AveRSS,AveVMSize,ElapsedRaw,"
    "ExitCode,Layout,MaxRSS,MaxVMSize,MinCPU,ReqCPUS,ReqMem,ReqNodes,Reservation,Submit,Suspended,SystemCPU,"
    "TimelimitRaw,UserCPU,NodeList,Partition,AllocTRES,Priority,JobName"
)


@with_captures
@pytest.mark.parametrize("name", ["sonar-2024.txt", "sonar-2025-gpu.txt"])
def test_captures_without_a_header(fw, name):
    path = CAPTURES / "slurm/sacct" / name
    assert "--columns" in fw("import", path, status=1).stderr
    rows = [line.split("|") for line in path.read_text().splitlines()]
    started = {one[1]: one for one in rows if "." not in one[0] and one[4] != "PENDING"}
    assert fw.json("import", path, "--columns", SONAR, "--cluster", "fox")["damaged"] == 0
    gpus = {job["scheduler_id"]: job["gpus"] for job in fw.jobs("-n", 1000)}
    assert gpus == {
        job: int(dict(part.split("=") for part in one[29].split(",") if part).get("gres/gpu", 0))
        for job, one in started.items()
    }


@with_captures
def test_every_form_of_the_testbeds_accounts_agrees(fw):
    def jobs_in(name):
        fw.env["FLOPWATCH_STORE"] = str(fw.folder / name)
        assert fw.json("import", CAPTURES / "slurm-testbed/sacct" / name)["damaged"] == 0
        return {job["slurm_id"]: job["state"] for job in fw.jobs()}

    truth = jobs_in("parsable2-steps-duplicates.txt")
    assert len(truth) == 17
    for name in (
        "parsable2-allocations.txt",
        "parsable-long.txt",
        "tab-epoch-noconvert.tsv",
        "sacct-22.05.json",
        "default-table.txt",
    ):
        assert jobs_in(name) == truth, name


@with_captures
@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("slurm/sacct/gcm-multiline.txt", 4),
        ("slurm/sacct/gcm-running.txt", 0),
        ("slurm/sacct/gcm-2020-all-fields.txt", 0),
        ("slurm/sacct/xdmod-accounting-logs-with-job-arrays.log", 6),
        ("slurm/sacct/xdmod-non-ended-job-state.log", 1),
        ("slurm/sacct/xdmod-unknown-job-state.log", 2),
        ("slurm/sacct-json/slurm_21_8_8.json", 1),
        ("slurm/sacct-json/slurm_22_5_9.json", 1),
        ("slurm/sacct-json/slurm_23_11_5.json", 1),
        ("slurm-testbed/sacct/held-and-never-ran.txt", 1),
        ("slurm-testbed/sacct/while-running.txt", 4),
        ("slurm-testbed/sacct/sacct-22.05-j13.json", 1),
    ],
)
def test_other_captures(fw, name, runs):
    counts = fw.json("import", CAPTURES / name)
    assert (counts["runs"], counts["damaged"]) == (runs, 0)
    assert all(fw.json("report", job["id"])["accounting"] for job in fw.jobs())


@with_captures
def test_a_cut_row_is_named(fw):
    assert "line 2" in fw("import", CAPTURES / "slurm/sacct/gcm-invalid-line.txt", status=1).stderr


@with_captures
@pytest.mark.parametrize("name", ["xdmod-accounting-logs.log", "xdmod-utf8-multibyte-chars.log"])
def test_xdmods_input_comes_out_as_it_went_in(fw, name):
    path = CAPTURES / "slurm/sacct" / name
    fw("import", path, env={"TZ": "Asia/Tokyo"})
    assert sorted(fw("export", "--format", "xdmod").stdout.splitlines()) == sorted(
        re.sub(r"CANCELLED by \d+", "CANCELLED", path.read_text()).splitlines()
    )
