"""The HTTP API, held to docs/openapi.json, and the commands that read through it."""

import gzip
import json
import re

import jsonschema
import pytest
from harness import ROOT, SAMPLE_LOG, START, write_metrics_log
from served import Server

OPENAPI = json.loads((ROOT / "docs/openapi.json").read_text())
PARAMETERS = OPENAPI["components"]["parameters"]


@pytest.fixture
def server(fw):
    fw("import", SAMPLE_LOG, "--name", "sample")
    return Server(fw)


def closed(schema):
    """Clients must allow more keys, but today's must all be described."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return {**inner, "additionalProperties": False} if "required" in schema and "type" in schema else inner


def check(reply, path):
    answers = OPENAPI["paths"][path]["get"]["responses"]
    described = answers["200"] if reply.status == 200 else OPENAPI["components"]["responses"]["Refusal"]
    schema = described["content"][reply.getheader("Content-Type")].get("schema")
    if schema:
        document = {**schema, "components": closed(OPENAPI["components"])}
        jsonschema.Draft202012Validator(document).validate(json.loads(reply.body))


@pytest.mark.parametrize("path", OPENAPI["paths"])
def test_a_route_takes_the_parameters_and_gives_the_answer_described(fw, server, path):
    fw("run", "--name", "command", "--", "sh", "-c", "sleep 0.2; exit 3", status=3)
    names = [each["$ref"].split("/")[-1] for each in OPENAPI["paths"][path]["get"]["parameters"]]
    required = {name: "sample" for name in names if name in ("a", "b")}
    required |= {"jobs": "sample,command,sample"} if "jobs" in names else {}
    route = path[1:].replace("{id}", "sample")
    for job in ("sample", "command"):
        reply = server.api(path[1:].replace("{id}", job), **required)
        assert reply.status == 200
        check(reply, path)
    for name, parameter in PARAMETERS.items():
        for value in parameter["schema"].get("enum", [parameter.get("example", "x")]):
            reply = server.api(route, **{**required, parameter["name"]: value})
            check(reply, path)
            is_taken = name != "id" and any(PARAMETERS[one]["name"] == parameter["name"] for one in names)
            assert (b"no parameter" not in reply.body) == is_taken, name
            if name in names and "example" in parameter and "user" not in name and name != "id":
                assert reply.status == 200, reply.body


def test_every_route_is_described(server):
    routes = re.findall(r'^    \{"(.+?)", .*&C::', (ROOT / "src/server/api.cpp").read_text(), re.MULTILINE)
    assert sorted("/" + route for route in routes) == sorted(server.json("openapi.json")["paths"])


def test_the_api_and_the_commands_give_the_same_documents(fw, server):
    assert server.json("jobs/sample/report") == fw.json("report")
    assert server.json("jobs/sample/summary") == fw.json("summary")
    assert server.json("jobs/sample/series", metric="gpu_power") == fw.json("get", "-m", "gpu_power")
    assert server.json("jobs")["jobs"] == fw.jobs()
    packed = server.request(
        "/api/v1/jobs/sample/series", {"Flopwatch-Token": server.token, "Accept-Encoding": "gzip"}
    )
    assert json.loads(gzip.decompress(packed.body)) == fw.json("get")


@pytest.mark.parametrize(
    "command", ["report", "summary", "get", "list", "compare sample sample", "export --format csv"]
)
def test_reading_commands_work_against_a_server(fw, server, command):
    words = [*command.split(), *([] if "export" in command else ["-o", "json"])]
    assert (
        fw(*words, "--store", server.link, env={"FLOPWATCH_STORE": "elsewhere"}).stdout == fw(*words).stdout
    )


def test_a_server_needs_its_token_and_cannot_be_written(fw, server):
    address = server.link.partition("?")[0]
    assert "FLOPWATCH_TOKEN" in fw("list", "--store", address, status=1).stderr
    assert (
        "sample"
        in fw("top", "sample", "--once", "--store", address, env={"FLOPWATCH_TOKEN": server.token}).stdout
    )
    assert "can only be read" in fw("prune", "sample", "--store", server.link, status=2).stderr
    assert "can only be read" in fw("run", "--store", server.link, "--", "true").stderr


def test_an_answer_follows_its_job(fw):
    server, job = Server(fw), fw.start("--name", "live")
    fw.wait_for_samples("memory_usage", 2)
    assert server.json("jobs/live/report")["job"]["state"] == "running"
    assert 0 < server.json("jobs/live")["next_sample_seconds"] <= 0.05
    fw.finish(job)
    assert server.json("jobs/live/report")["job"]["state"] == "succeeded"


def test_jobs_are_searched_sorted_and_paged(fw, server):
    for name in ("Beta", "alpha"):
        fw("run", "--name", name, "--", "true")
    first = server.json("jobs", sort="name", order="asc", limit=2)
    rest = server.json("jobs", sort="name", order="asc", after=first["next"])
    assert [job["name"] for job in first["jobs"] + rest["jobs"]] == ["alpha", "Beta", "sample"]
    assert first["totals"] == {"jobs": 3, "rows": 3, "gpu_hours": pytest.approx(0.75, abs=0.01)}
    assert [job["name"] for job in server.json("jobs", search="STARVED")["jobs"]] == ["sample"]


def test_many_series_become_a_band_and_its_outlier(fw):
    gpus = [{"gpu_power": 100 if index == 7 else 500} for index in range(40)]
    fw("import", write_metrics_log(fw.folder / "log.csv", [gpus] * 10))
    reply = Server(fw).api("jobs/last/series", metric="gpu_power", max_series=24)
    check(reply, "/jobs/{id}/series")
    answer = json.loads(reply.body)
    assert answer["bands"][0]["points"][-1] == [START + 90, 100, 500, 500]
    assert [line["labels"]["gpu"] for line in answer["series"]] == ["7"]


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"metric": "gpu_powr"}, "gpu_power"),
        ({"start": "nan"}, "start"),
        ({"start": 9, "end": 1}, "later"),
        ({"agg": "sum"}, "agg"),
        ({"gpu": 9}, "no gpu"),
    ],
)
def test_a_wrong_parameter_is_named(server, parameters, complaint):
    assert complaint in server.json("jobs/sample/series", status=400, **parameters)["error"]


def test_cost_grows_with_metrics_range_and_aggregation(server):
    def cost(**parameters):
        return float(
            server.api("jobs/sample/series", **{"metric": "gpu_power", **parameters}).getheader("Query-Cost")
        )

    assert (
        cost(window="1m")
        < cost()
        < min(cost(agg="max"), cost(metric="gpu_power,gpu_utilization"), cost(metric="gpu_throttle_reasons"))
    )


def test_a_command_waits_for_its_allowance_which_in_full_pays_for_any_query(fw):
    fw("import", SAMPLE_LOG)
    server = Server(fw, settings="[serve]\nallowance = 4\nrefill_per_second = 1")
    refusal = next(reply for _ in range(50) if (reply := server.api("jobs/last/report")).status == 429)
    check(refusal, "/jobs/{id}/report")
    assert 1 <= int(refusal.getheader("Retry-After")) <= 4
    result = fw("report", "--store", server.link)
    assert "Starved" in result.stdout
    assert "allowance" in result.stderr


def test_a_server_pages_as_a_folder_does(fw, server):
    fw("run", "--", "true")
    first = fw.json("list", "--limit", "1", "--store", server.link)
    assert first == fw.json("list", "--limit", "1")
    fw("run", "--", "true")
    assert [job["name"] for job in fw.jobs("--after", first["next"], "--store", server.link)] == ["sample"]


def test_a_range_between_two_samples_is_not_idle(fw):
    fw("import", write_metrics_log(fw.folder / "log.csv", [[{"gpu_utilization": 0.9}]] * 30))
    assert (
        Server(fw).json("jobs/last/report", start=START + 101, end=START + 104)["gpus"][0]["state"] == "busy"
    )


def test_a_lists_utilization_counts_unused_gpus(fw):
    fw(
        "import",
        write_metrics_log(fw.folder / "log.csv", [[{"gpu_utilization": 0.9}, {"gpu_utilization": 0}]] * 30),
    )
    assert fw.jobs()[0]["gpu_utilization"] == pytest.approx(0.45)


def test_a_log_without_times_has_a_plain_mean_and_no_length(fw, server):
    history = [{"step": step, "epoch": 1, "loss": loss} for step, loss in enumerate((6, 2, 1), 1)]
    (fw.folder / "trainer_state.json").write_text(
        json.dumps({"global_step": 3, "log_history": history}, indent=2)
    )
    fw("import", "trainer_state.json")
    assert fw.series("train_loss")[0]["mean"] == 3
    length = server.json("compare", a="sample", b="last")["figures"][0]
    assert (length["key"], length["b"]) == ("duration_seconds", None)
    assert "no time passing" in fw("plot", status=1).stderr
    assert "not seen to finish" in server.json("compare", a="last", b="last")["headline"]
