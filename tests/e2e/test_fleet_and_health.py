"""What the Fleet and Health views ask of `usage` and `suspects`."""

import json
import time

import pytest
from fake_node import Node
from harness import one_line, wait_for
from served import Server
from test_cluster_now import USERS
from test_usage import HOUR, by_name, run, save, usage


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kathmandu", "America/Santiago"])
@pytest.mark.parametrize(
    ("end", "bar"), [("2026-03-22", ":00:00"), ("2026-04-20", " 00:00:00"), ("2026-09-20", " 00:00:00")]
)
def test_bars_begin_with_the_local_hour_day_or_week_across_changes_of_the_clock(fw, zone, end, bar):
    fw.env["TZ"] = zone
    trend = usage(fw, save(fw, [run(1, hours=6000)]), "--start", "2026-03-20 15:20", "--end", end)["trend"]
    assert trend[0]["local_start"] == "2026-03-20 15:20:00" and len(trend) > 20
    assert all(point["local_start"].endswith(bar) for point in trend[1:])
    assert all(point["gpu_hours"] == pytest.approx((point["end"] - point["start"]) / HOUR) for point in trend)
    if "-09-" in end:
        assert {time.strptime(point["local_start"][:10], "%Y-%m-%d").tm_wday for point in trend[1:]} == {0}


def test_usage_goes_by_qos(fw):
    file = save(fw, [run(1, QOS="high", hours=3), run(2, QOS="low", hours=2), run(3, QOS="")])
    assert by_name(usage(fw, file, "--by", "qos")) == {"high": 3, "low": 2, None: 1}
    assert by_name(usage(fw, file, "--by", "job", "--qos", "low")) == {"c-2": 2}


def test_rows_are_searched_and_paged_and_those_without_a_name_are_opened_alone(fw):
    fw(
        "import",
        save(
            fw, [run(i, hours=i, JobName=f"Train{i}", Account="cs" if i > 2 else "") for i in range(1, 451)]
        ),
    )
    server = Server(fw)

    def rows(**parameters):
        answer = server.json("usage", window="lifetime", by="job", **parameters)
        return [int(row["name"][2:]) for row in answer["rows"]], answer["rows_left_out"]

    assert rows(offset=440, limit=5) == ([10, 9, 8, 7, 6], 5) and rows(offset=500) == ([], 0)
    assert rows(search="train45") == ([450, 45], 0) and rows(without="account") == ([2, 1], 0)
    assert "offset" in server.json("usage", offset=-1, status=400)["error"]
    assert "'colour'" in server.json("usage", without="colour", status=400)["error"]


def test_one_failure_gives_no_time_between_failures(fw):
    runs = [run(1, hours=5, State="NODE_FAIL"), run(2, hours=3, State="NODE_FAIL")]
    assert usage(fw, save(fw, runs))["totals"]["mtbf_seconds_per_1000_gpus"] == pytest.approx(4 * HOUR / 1000)
    text = one_line(fw("usage", save(fw, runs[:1])).stdout)
    assert "1 by the hardware" in text and "failure every" not in text


def test_a_leader_opens_a_requeued_job_of_which_one_attempt_is_in_their_totals(fw):
    runs = [run(1, State="REQUEUED"), run(1, start=5, Account="art"), run(2, Account="art")]
    fw("import", save(fw, runs))
    server = Server(fw, settings=USERS)
    assert by_name(server.json("usage", "lead", window="lifetime", by="job")) == {"c-1": 1}
    assert server.json("jobs/c-1/report", "lead", user="ada")["job"]["id"] == "c-1"
    server.json("jobs/c-2/report", "lead", user="ada", status=404)


def test_a_leader_sees_the_xids_that_their_accounts_jobs_caused(fw, driver):
    driver.set("gpus=2")
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.begin(8, GPUS="1", ACCOUNT="art")
    node.wait_for_jobs(2)
    driver.set("0.xids=13", "1.xids=31")
    server = Server(fw, settings=USERS)
    wait_for(lambda: len(node.samples("flopwatch_event")) == 2)
    node.end(7)
    node.end(8)

    def codes(viewer):
        return [(one["user"], one["codes"]) for one in server.json("health", viewer)["users"]]

    wait_for(lambda: codes("op") == [("ada", ["13", "31"])])
    assert codes("lead") == [("ada", ["13"])] and codes("bob") == []


def test_the_table_of_suspects_keeps_the_worst_event_and_no_operator_is_sent_to_themselves(fw, driver):
    driver.set("gpus=1")
    node = Node(fw)
    node.start()
    driver.set("xids=79 901 902 903 904 905 906")
    wait_for(lambda: len(node.samples("flopwatch_event")) == 7)
    node.stop()
    text = one_line(fw("suspects").stdout)
    assert "fell off the bus" in text and "2 earlier events" in text
    health = Server(fw).json("health")
    assert "fell off the bus" in health["nodes"][0]["worst"]
    assert health["alerts"] and "administrators" not in json.dumps(health)
