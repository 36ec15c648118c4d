"""Benchmark results and fabric counters."""

import csv

import pytest
from harness import CAPTURES, START, with_captures

BENCH, FABRIC = CAPTURES / "workloads/bench", CAPTURES / "workloads/fabric"


def expected(folder, name, quantity):
    with (folder / "EXPECTED.tsv").open() as table:
        [row] = [row for row in csv.reader(table, delimiter="\t") if row[:2] == [name, quantity]]
    return row[2:]


@with_captures
@pytest.mark.parametrize(
    ("name", "kind", "quantity", "valid"),
    [
        ("hpl-amd.log", "hpl", "gflops", True),
        ("hpl-in-hpcc.txt", "hpl", "gflops", True),
        ("hpl-mxp-nvidia-8xh200.log", "hpl_mxp", "gflops", True),
        ("hpcg-nvidia-1.txt", "hpcg", "final_gflops", None),
        ("hpcg-nvidia-2.txt", "hpcg", "final_gflops", None),
        ("mlperf-train-lora-mi300x.txt", "mlperf_training", "time_to_train_s", True),
        ("mlperf-infer-invalid.txt", "mlperf_inference", "Samples per second", False),
        ("mlperf-infer-llama70b-offline.txt", "mlperf_inference", "Tokens per second", True),
        ("mlperf-infer-llama70b-server.txt", "mlperf_inference", "Completed tokens per second", True),
    ],
)
def test_the_real_results(fw, name, kind, quantity, valid):
    [result] = fw.json("report", BENCH / name)["benchmarks"]
    assert (result["kind"], result["valid"]) == (kind, valid)
    assert result["score"] == pytest.approx(float(expected(BENCH, name, quantity)[0]))
    assert kind != "mlperf_training" or result["figures"]["division"] == "closed"


@with_captures
@pytest.mark.parametrize(("name", "count"), [("fio-3.16.json", 2), ("fio-old.json", 5)])
def test_the_real_fio_results(fw, name, count):
    results = fw.json("report", BENCH / name)["benchmarks"]
    assert len(results) == count
    for one in results:
        wanted = expected(BENCH, name, one["name"] + " bw_KiB_s, iops, latency_p99_us")[0].split()
        found = [one["score"] / 1024, one["figures"]["iops"], one["figures"]["latency_p99_seconds"] * 1e6]
        assert found == pytest.approx([float(word) for word in wanted], rel=1e-5)


@with_captures
def test_the_real_sweep_has_eight_slow_pairs_and_no_bad_node(fw):
    folder = CAPTURES / "workloads/nccl"
    answer = fw.json("baseline", "check", folder / "pairwise", status=3)
    slow = [
        "_".join(one["nodes"])
        for one in answer["results"]
        if one["status"] == "slow_pair" and "all_to_all" in one["name"]
    ]
    assert slow == expected(folder, "pairwise/", "pairs under 70% of the median")[1].split()
    assert answer["nodes"] == []


def hpl(fw, name, gflops, residual="0.004 ...... PASSED"):
    path = fw.folder / name
    path.parent.mkdir(exist_ok=True)
    row = f"WR0 100000 384 1 2 {(2 / 3 * 1e15 + 1.5e10) / gflops / 1e9:.2f} {gflops:e}"
    path.write_text(
        f"T/V N NB P Q Time Gflops\n{row}\n||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= {residual}\n"
    )


@pytest.mark.parametrize("database", ["sqlite", "mariadb"])
def test_a_slow_node_and_a_regression(fw, request, database):
    if database == "mariadb":
        server = request.getfixturevalue("mariadb")
        fw.env["FLOPWATCH_LEDGER"] = server.address(server.new_database())
    for node, score in enumerate([1000, 1010, 990, 950]):
        hpl(fw, f"old/n{node}.log", score)
        hpl(fw, f"new/n{node}.hpl.log", 950)
    hpl(fw, "wrong.log", 2000, "31.5 ...... FAILED")
    assert "residual" in fw("baseline", "add", "--label", "before", "old", "wrong.log", status=3).stderr
    assert [(one["node"], one["usual"]) for one in fw.json("baseline", "check", status=3)["nodes"]] == [
        ("n3", 995)
    ]
    results = fw.json("baseline", "check", "--label", "before", "new", status=3)["results"]
    assert [one["status"] for one in results] == ["regressed"] * 3 + ["ok"]
    fw("baseline", "check", "new", "--tolerance", "10")
    assert fw.json("suspects", "--clear", "n3")["suspects"] == []


def test_pairs_blame_the_node_that_is_slow_with_all(fw):
    for a in range(6):
        for b in range(a):
            ranks = "".join(
                f"#  Rank  {rank} Group  0 Pid 1 on n{node} device  0 [0x1b] H100\n"
                for rank, node in enumerate((a, b))
            )
            rate = 5 if 2 in (a, b) or (a, b) == (1, 0) else 13
            (fw.folder / f"{a}{b}.out").write_text(
                f"# Collective test starting: alltoall_perf\n{ranks}# Avg bus bandwidth    : {rate}\n"
            )
    assert [
        one["node"] for one in fw.json("baseline", "check", *fw.folder.glob("*.out"), status=3)["nodes"]
    ] == ["n2"]


def test_mlperf_drops_the_fastest_and_the_slowest_run(fw):
    line = ':::MLLOG {{"time_ms": {}, "key": "{}", "value": null, "metadata": {{"status": "{}"}}}}\n'
    for seconds, status in [(100, "success"), (110, "success"), (130, "success"), (50, "aborted")]:
        (fw.folder / f"result_{seconds}.txt").write_text(
            line.format(0, "run_start", "") + line.format(seconds * 1000, "run_stop", status)
        )
    [result] = fw.json(
        "baseline", "add", "--round", "5.0", "--division", "closed", *fw.folder.glob("result_*")
    )["benchmarks"]
    assert (result["score"], result["name"]) == (120, "closed 5.0")


@with_captures
def test_the_real_fabric_counters(fw):
    [link] = fw.json("health", FABRIC / "mlxlink-400g.json")["checks"]
    assert link["status"] == "ok"
    assert (
        link["figures"].items()
        >= {"raw_ber": 5e-10, "effective_ber": 0, "temperature": 61, "temperature_limit": 80}.items()
    )
    ports = fw.json("health", FABRIC / "perfquery-x-2ports.txt")["checks"]
    assert [port["figures"]["sent_bytes"] for port in ports] == [145192107443712, 104026280056104]
    [port] = fw.json("report", FABRIC / "perfquery-x-1port.txt")["checks"]
    assert (port["status"], port["figures"]["link_downs"], port["figures"]["wait_ticks"]) == (
        "ok",
        1,
        41864608,
    )
    assert fw.json("health", FABRIC / "perfquery-rcv-errors.txt")["status"] == "ok"


def test_ufm_ports_by_fec_up_time_state_and_link_downs(fw):
    header = "timestamp,Node_GUID,Port_Number,node_description,phy_state,Active_FEC,"
    header += "Time_since_last_clear_Min,Effective_BER,Symbol_BER,Link_Down\n"
    light, strong = "Low_Latency_RS_FEC_PLR", "KP4_Standard_RS_FEC"
    ports = [
        ("ok", 5, light, 5000, "1e-13", "15E-255", [0, 0, 0]),
        ("fault", 5, strong, 5000, "1e-13", "15E-255", [0, 0, 0]),
        ("warning", 5, light, 5000, "6e-12", "15E-255", [0, 0, 0]),
        ("fault", 5, light, 5000, "1e-13", "2e-14", [0, 0, 0]),
        ("unknown", 5, light, 124, "1e-9", "1e-9", [0, 0, 0]),
        ("fault", 2, light, 5000, "0", "0", [0, 0, 0]),
        ("fault", 5, light, 5000, "0", "0", [5, 7, 7]),
        ("ok", 5, light, 5000, "0", "0", [5, 6, 7]),
    ]
    rows = [
        header
        + "".join(
            f"{(START + i * 72000) * 10**6},0xab,{number},leaf,"
            f"{','.join(map(str, port[1:-1]))},{port[-1][i]}\n"
            for number, port in enumerate(ports)
        )
        for i in range(3)
    ]
    (fw.folder / "ufm.csv").write_text("".join(rows))
    assert [check["status"] for check in fw.json("health", "ufm.csv", status=3)["checks"]] == [
        port[0] for port in ports
    ]
    assert fw.json("report", "ufm.csv")["findings"][0]["id"] == "link_fault"
