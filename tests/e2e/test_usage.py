"""`usage`, `digest` and a report's prices, over simulated jobs and saved accounting."""

import base64
import gzip
import json
import random
import shutil
import subprocess
import time

import pytest
from engines import Engine
from fake_node import Node
from harness import BUILD, CAPTURES, START, one_line, with_captures, write_metrics_log, write_tree
from served import Server

HOUR, DAY = 3600, 86400
MONDAY = 1_769_990_400  # 2026-02-02
KINDS = ("useful", "idle", "small", "lost", "interrupted", "hardware", "unmeasured")
PARTS = [f"{kind}_gpu_hours" for kind in KINDS]
BUSY = {"gpu_utilization": 0.98, "gpu_sm_active": 0.8, "gpu_tensor_active": 0.5, "gpu_power": 600}
IDLE = {"gpu_utilization": 0, "gpu_sm_active": 0, "gpu_tensor_active": 0, "gpu_power": 100}
SMALL = {"gpu_utilization": 0.9, "gpu_sm_active": 0.1, "gpu_tensor_active": 0.01, "gpu_power": 200}


def run(id, start=0, hours=1, gpus=1, **fields):
    usual = {
        "User": "ada",
        "Account": "cs",
        "Partition": "gpu",
        "State": "COMPLETED",
        "NNodes": 1,
        "NodeList": "n1",
        "Timelimit": "UNLIMITED",
        "ConsumedEnergyRaw": "",
        "AdminComment": "",
        "JobName": "train",
    }
    model = fields.pop("model", "a100")
    tres = f"cpu=4,gres/gpu={gpus},gres/gpu:{model}={gpus}" if gpus else "cpu=4"
    begin = MONDAY + round(start * HOUR)
    return {
        "JobID": id,
        "Cluster": "c",
        "Start": begin,
        "End": begin + round(hours * HOUR),
        "AllocTRES": tres,
        **usual,
        **fields,
    }


def save(fw, runs):
    lines = [runs[0].keys(), *(one.values() for one in runs)]
    (fw.folder / "sacct.txt").write_text("".join("|".join(map(str, line)) + "\n" for line in lines))
    return "sacct.txt"


def configure(fw, text):
    write_tree(fw.folder, {".config/flopwatch/config.toml": text})


def usage(fw, *words):
    answer = fw.json("usage", *words)
    for hours in [answer["totals"], *answer["rows"], *answer["trend"]]:
        assert sum(hours[part] or 0 for part in PARTS) == pytest.approx(hours["gpu_hours"] or 0)
    assert sum(point["gpu_hours"] or 0 for point in answer["trend"]) == pytest.approx(
        answer["totals"]["gpu_hours"]
    )
    return answer


def by_name(answer, key="gpu_hours"):
    return {row["name"]: row[key] for row in answer["rows"]}


def patterns(answer, key="waste"):
    return {one["pattern"]: one["gpu_hours"] for one in answer[key]}


def js1(*percents):
    node = {"gpu_utilization": dict(enumerate(percents))}
    summary = {"nodes": {"n1": node}, "total_time": HOUR, "gpus": len(percents)}
    return "JS1:" + base64.b64encode(gzip.compress(json.dumps(summary).encode())).decode()


def test_accounting_alone_is_clipped_and_never_idle(fw):
    runs = [
        run(1, -2, 4, 2),
        run(2, 23, 5, 8, User="bob", NNodes=2, NodeList="n[1-2]"),
        run(3, 1, gpus=0),
        run(4, 30),
        run(5, -9),
    ]
    fw("import", save(fw, runs))
    period = ["--start", MONDAY, "--end", MONDAY + DAY]
    answer = usage(fw, *period)
    expected = {
        "jobs": 3,
        "gpu_jobs": 2,
        "gpu_hours": 12,
        "measured_share": 0,
        "unmeasured_gpu_hours": 12,
        "idle_gpu_hours": None,
        "activity": None,
        "energy_joules": None,
        "cost": None,
    }
    assert answer["totals"].items() >= expected.items()
    assert by_name(answer) == {"bob": 8, "ada": 4}
    assert by_name(usage(fw, *period, "--by", "node")) == {"n1": 8, "n2": 4}
    assert usage(fw, *period, "--node", "n2")["totals"]["gpu_hours"] == 4
    assert usage(fw, *period, "sacct.txt") == answer
    assert "none is called idle" in one_line(fw("usage", *period).stdout)
    assert "--lifetime" in fw("usage").stdout


@pytest.mark.parametrize("engine", ["sqlite", "mariadb"])
def test_any_periods_hours_are_the_sum_of_its_overlaps(fw, request, engine):
    if engine == "mariadb":
        server = request.getfixturevalue("mariadb")
        fw.env["FLOPWATCH_LEDGER"] = server.address(server.new_database())
    chance = random.Random(1)
    states = ["COMPLETED", "FAILED", "TIMEOUT", "REQUEUED", "NODE_FAIL"]
    runs = [
        run(
            1 + i % 150,
            i,
            chance.randrange(1, 60) / 4,
            chance.randrange(9),
            State=chance.choice(states),
            Account=f"g{i % 3}",
        )
        for i in range(200)
    ]
    fw("import", save(fw, runs))
    fw("import", write_metrics_log(fw.folder / "log.csv", [[BUSY]] * 720))
    for _ in range(8):
        start = MONDAY + 6 * HOUR + chance.randrange(150 * HOUR)
        end = start + chance.randrange(1, 80 * HOUR)
        inside = [(one, min(end, one["End"]) - max(start, one["Start"])) for one in runs]
        inside = [(one, seconds) for one, seconds in inside if seconds > 0]
        answer = usage(fw, "--start", start, "--end", end, "--by", "account")
        expected = sum(
            seconds * int((one["AllocTRES"] + ",=0").split(",")[1].split("=")[1]) for one, seconds in inside
        )
        assert (
            answer["totals"]["gpu_hours"] == pytest.approx(expected / HOUR) == sum(by_name(answer).values())
        )
        assert answer["totals"]["jobs"] == len({one["JobID"] for one, _ in inside})
    assert usage(fw, "--lifetime")["totals"]["useful_gpu_hours"] == pytest.approx(2, rel=0.01)


def test_failures_prices_and_habits(fw):
    configure(fw, '[prices]\ncurrency = "EUR"\nmodels = { a10 = 1, A100 = 3 }')
    runs = [
        run(1, 0, 2, 4, State="FAILED"),
        run(2, 0, 0.1, State="FAILED"),
        run(3, 0, 3, State="TIMEOUT", model="a10"),
        run(4, 0, 5, State="NODE_FAIL"),
        run(4, 6, 1),
        run(5, State="PREEMPTED", model="t4"),
        run(6, gpus=2, NNodes=2, NodeList="n[1-2]"),
        run(7, Timelimit="2-00:00:00"),
    ]
    answer = usage(fw, save(fw, runs), "--by", "model")
    assert patterns(answer) == {}
    assert [answer["totals"][part] for part in PARTS[3:]] == pytest.approx([0, 11.1, 5, 5])
    assert patterns(answer, "habits") == {"spread_over_nodes": 2, "time_limit_too_long": 1}
    assert by_name(answer, "cost") == {"a100": pytest.approx(3 * 17.1), "a10": 3, "t4": None}
    totals = answer["totals"]
    assert [totals[f"{cause}_interruptions"] for cause in ("hardware", "user", "scheduler")] == [1, 3, 1]
    assert totals["mtbf_seconds_per_1000_gpus"] is None
    assert (totals["jobs"], totals["wasted_cost"]) == (7, None)
    assert "54.30 EUR for the 95%" in one_line(fw("usage", "sacct.txt").stdout)


def test_jobstats_summaries_count_as_measurements(fw):
    answer = usage(
        fw, save(fw, [run(1, gpus=4, AdminComment=js1(90, 0, 10)), run(2, AdminComment="JS1:Short")])
    )
    assert [answer["totals"][part] for part in PARTS] == [1, 1, 1, 0, 0, 0, 2]
    assert answer["totals"]["activity"] == pytest.approx(1 / 3)


def test_slurms_energy_counts_only_for_a_job_that_had_its_nodes_alone(fw):
    configure(fw, "prices.kwh = 0.2\n[energy]\npue = 1.5\ncarbon_grams_per_kwh = 100")
    energy = {"ConsumedEnergyRaw": 3_600_000}
    runs = [
        run(1, 0, **energy),
        run(2, 1, NodeList="n[1-2]", NNodes=2, **energy),
        run(3, 1.5, gpus=0, NodeList="n2"),
    ]
    totals = usage(fw, save(fw, runs))["totals"]
    expected = {
        "node_energy_joules": 3.6e6,
        "node_energy_share": 0.5,
        "energy_joules": None,
        "facility_energy_joules": 5.4e6,
        "carbon_grams": 150,
    }
    assert totals.items() >= expected.items() and totals["energy_cost"] == pytest.approx(0.3)
    assert "1 kWh in whole nodes, for 50% of the hours" in one_line(fw("usage", "sacct.txt").stdout)


def test_a_recording_is_clipped_where_its_waste_was_and_its_report_prices_it(fw):
    configure(fw, '[prices]\ncurrency = "$"\ngpu_hour = 2')
    samples = [[BUSY, SMALL]] * 1440 + [[IDLE, IDLE]] * 720
    fw("import", write_metrics_log(fw.folder / "log.csv", samples))
    whole = usage(fw, "--lifetime")
    assert [whole["totals"][part] for part in PARTS] == pytest.approx([4, 4, 4, 0, 0, 0, 0], abs=0.04)
    assert patterns(whole).keys() == {"pauses", "small_model"}
    late = usage(fw, "--start", START + 5 * HOUR, "--end", START + 9 * HOUR)["totals"]
    assert (late["gpu_hours"], late["idle_gpu_hours"], late["energy_joules"]) == pytest.approx(
        (2, 2, 200 * HOUR), rel=0.01
    )
    report = fw.json("report")
    assert (
        report["usage"]["wasted_cost"]
        == pytest.approx(whole["totals"]["wasted_cost"])
        == pytest.approx(16, rel=0.01)
    )
    assert report["totals"]["energy_joules"] == pytest.approx(whole["totals"]["energy_joules"])
    said = one_line(fw("report").stdout)
    assert "Its 12 GPU-hours cost $23.99. Wasted: 8 of 12 GPU-hours (" in said and "which cost $15.99" in said
    shutil.rmtree(fw.store / "jobs")
    assert fw.jobs() == [] and usage(fw, "--lifetime") == whole


def test_a_gap_is_unmeasured(fw):
    log = write_metrics_log(fw.folder / "log.csv", [[IDLE]] * 1080)
    lines = log.read_text().splitlines(keepends=True)
    log.write_text("".join(lines[:361] + lines[721:]))
    fw("import", log)
    totals = usage(fw, "--lifetime")["totals"]
    assert (totals["idle_gpu_hours"], totals["unmeasured_gpu_hours"]) == pytest.approx((2, 1), rel=0.01)


def test_the_simulated_clusters_planted_waste_is_recovered(fw):
    engine = Engine("prometheus", fw.folder / "engine")
    try:
        simulate = [BUILD / "bench/simulated_cluster", f"http://{engine.address}/api/v1/write", "20", "4"]
        subprocess.run(simulate, check=True, capture_output=True)
        fw.env.update(FLOPWATCH_STORE=engine.store, FLOPWATCH_LEDGER="ledger.sqlite")
        answer = usage(fw)
    finally:
        engine.stop()
    assert answer["simulated"] and answer["totals"]["gpu_hours"] == pytest.approx(160, rel=0.01)
    assert patterns(answer) == pytest.approx({"starved": 32, "unused_gpus": 1}, rel=0.01)
    assert answer["totals"]["hardware_gpu_hours"] == pytest.approx(32, rel=0.01)
    assert answer["totals"]["hardware_interruptions"] == 1


@with_captures
def test_the_counter_and_integrated_power_agree_on_real_runs(fw):
    for path in (CAPTURES / "telemetry/dcgm-csv").iterdir():
        lines = gzip.decompress(path.read_bytes()).decode().splitlines()
        assert lines[0].endswith(",energy_mj")
        (fw.folder / "power.csv").write_text("".join(line.rpartition(",")[0] + "\n" for line in lines))
        counted, integrated = (
            fw.json("report", log)["usage"]["energy_joules"] for log in (path, "power.csv")
        )
        assert counted != integrated == pytest.approx(counted, rel=0.02)


@pytest.mark.parametrize("is_alone", [True, False])
def test_the_bmcs_power_is_a_jobs_only_when_it_has_every_core(fw, driver, is_alone):
    node = Node(fw)
    meter = "sys/class/hwmon/hwmon3/device"
    cores = "".join(f"processor : {i}\n" for i in range(4 if is_alone else 8))
    write_tree(
        node.root,
        {
            f"{meter}/name": "power_meter",
            f"{meter}/power1_average": 900_000_000,
            "proc/cpuinfo": cores,
            "sys/devices/system/cpu/online": "0-3" if is_alone else "0-7",
        },
    )
    fw.env["SLURMD_NODENAME"] = "n1"
    node.start()
    node.begin(7, GPUS="0", CPUS_PER_NODE=4, NODELIST="n1", NUM_NODES=1)
    node.wait_for_jobs(1)
    node.wait_for_ticks(40)
    node.end(7)
    node.wait_for_jobs(0)
    node.stop()
    totals = usage(fw)["totals"]
    assert totals["node_energy_joules"] == (
        pytest.approx(900 * totals["gpu_hours"] * HOUR, rel=0.15) if is_alone else None
    )


def test_a_viewer_sees_only_their_own_and_their_groups(fw):
    now = (time.time() - MONDAY) / HOUR - 5
    runs = [
        run(1, now),
        run(2, now, User="bob", AdminComment=js1(80)),
        run(3, now, User="eve", Account="art", State="FAILED", AdminComment=js1(20)),
    ]
    fw("import", save(fw, runs))
    server = Server(
        fw,
        settings='[serve]\nuser_header = "X-User"\ntrusted_proxies = ["127.0.0.1"]\n'
        'admins = ["op"]\nleaders.lead = ["cs"]',
    )
    for viewer, names in {
        "op": {"ada", "bob", "eve"},
        "lead": {"ada", "bob"},
        "ada": {"ada"},
        "nobody": set(),
    }.items():
        answer = server.json("usage", viewer)
        assert by_name(answer).keys() == names and answer["totals"]["gpu_hours"] == len(names)
        assert answer["cluster"]["median_activity"] == 0.5 and ("eve" in json.dumps(answer)) == (
            viewer == "op"
        )
    assert server.json("usage", "lead", account="art", by="job")["rows"] == []


HOSTILE = "<img src=x onerror=alert(1)>"


def digests(fw, mail_sink, more=""):
    configure(
        fw,
        mail_sink.settings
        + f'[digest]\n{more}\ngroups = {{ cs = ["lead", "dean@example.org"], art = "painter" }}',
    )
    runs = [
        run(1, gpus=2, JobName=HOSTILE, AdminComment=js1(0, 60)),
        run(2, -100, 7),
        run(3, User="eve", Account="art", JobName="secret", AdminComment=js1(90)),
        run(4, User="x\rBcc: spy@example.org", Account="=?x?=\rBcc: spy@example.org", State="FAILED"),
    ]
    fw("import", save(fw, runs))
    return ["digest", "--start", MONDAY + DAY]


def test_a_digest_is_a_preview_until_sent_and_is_sent_once(fw, mail_sink):
    words = digests(fw, mail_sink)
    preview = one_line(fw(*words, "--group", "cs").stdout)
    for part in (
        "2026-02-02 to 2026-02-08",
        "2 GPU-hours",
        "before it was 7",
        "was 30% in the median job. The cluster's median is 60%",
        "1. Some GPUs busy",
    ):
        assert part in preview
    assert mail_sink.mails == []

    mail_sink.stop()
    fw(*words, "--send", status=1)
    mail_sink.start()
    mail_sink.refused = {"dean@example.org"}
    assert "dean@example.org" in fw(*words, "--send", status=1).stderr
    mail_sink.refused = set()
    for _ in range(2):
        fw(*words, "--send")
    mails = {mail.recipients[0].partition("@")[0]: mail for mail in mail_sink.mails}
    assert len(mail_sink.mails) == 3 and mails.keys() == {"lead", "dean", "painter"}
    for form in ("plain", "html"):
        ours, theirs = (mails[name].get_body([form]).get_content() for name in ("lead", "painter"))
        assert "ada" in ours and "eve" in theirs
        assert not any(name in ours.split() for name in ("eve", "art", "secret")) and "ada" not in theirs
    html = mails["lead"].get_body(["html"]).get_content()
    assert "<img" not in html and "&lt;img" in html


def test_no_name_adds_a_header_and_users_get_their_own(fw, mail_sink):
    words = digests(fw, mail_sink, 'users = true\nskip_users = ["eve"]')
    with (fw.folder / ".config/flopwatch/config.toml").open("a") as settings:
        [odd] = [
            one["name"]
            for one in fw.json(*words)["digests"]
            if "Bcc" in one["name"] and one["kind"] == "group"
        ]
        settings.write(f'[serve.leaders]\nodd = ["{odd}"]\n')
    fw(*words, "--send")
    assert sorted(address.partition("@")[0] for mail in mail_sink.mails for address in mail.recipients) == [
        "ada",
        "dean",
        "lead",
        "odd",
        "painter",
    ]
    assert not any("Bcc" in mail for mail in mail_sink.mails)
    assert any(odd in subject for subject in mail_sink.subjects())
