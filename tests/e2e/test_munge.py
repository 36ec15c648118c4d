"""Users reach their own jobs through the site's server, which knows them by MUNGE."""

import contextlib
import http.server
import json
import pwd
import subprocess
import threading
from urllib.parse import quote, urlencode

import pytest
from engines import Engine
from harness import SAMPLE_LOG, Driver, wait_for, write_tree
from munge_site import ALICE, BOB, JOBS, LEADER, MUNGE, SERVICE, MungeSite, as_user, browse
from served import Server
from servers import free_port

SEEN = {ALICE: ["101"], BOB: ["102"], LEADER: ["101"], "root": ["101", "102"]}
ACCOUNTING = """JobID|Cluster|User|Account|State|Start|End|NNodes|AllocTRES|JobName
7|della|games|chemistry|FAILED|1772400000|1772409000|1|gres/gpu=2|secret"""


@pytest.fixture(scope="module")
def site():
    site = MungeSite()
    try:
        site.start_munged()
        Driver(site.root).set("gpus=2", "utilization=90")
        site.record_jobs()
        del site.root.env["LD_LIBRARY_PATH"]
        # It tells of the job to anyone, and notes who asks.
        write_tree(site.folder, {"sacct.txt": ACCOUNTING, "askers": ""})
        (site.folder / "askers").chmod(0o666)
        script = (
            f'id -un >>{site.folder}/askers; case "$*" in *"-j 1"*) ;; *) cat {site.folder}/sacct.txt;; esac'
        )
        site.root.install_tool("sacct", script)
        site.root("slurm", "sync")
        site.askers_of_sync = set((site.folder / "askers").read_text().split())
        site.serve()
        yield site
    finally:
        site.remove()


@contextlib.contextmanager
def stand_in(reply):
    """A server of our own, which gives the requests' headers and targets."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Authorization"]))
            body = json.dumps(reply).encode()
            self.send_response(200 if self.headers["Authorization"] else 401)
            self.send_header("WWW-Authenticate", "MUNGE")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server.server_port, requests
        finally:
            server.shutdown()


def ids(jobs):
    return sorted(job["slurm_id"] for job in jobs if job["slurm_id"] in ("101", "102"))


def test_root_writes_the_store_as_the_service_and_asks_slurm_as_itself(site):
    files = list(site.store.rglob("*"))
    assert {path.owner() for path in files} == {SERVICE}
    assert {"della-101", "della-102", "ledger.sqlite"} <= {path.name for path in files}
    assert "wait in" not in site.agents_messages
    assert site.askers_of_sync == {"root"}
    assert "della-101" in site.root("prune", "--store", site.store, "--max-size", "0", "--dry-run").stdout
    assert "della-101" not in site.root("prune", "--max-size", "0", "--dry-run").stdout


@pytest.mark.parametrize("user", SEEN)
def test_each_sees_exactly_their_own(site, user):
    assert ids(site.json(user, "list")["jobs"]) == SEEN[user]
    users = [owner for owner, job in JOBS.items() if str(job) in SEEN[user]]
    assert sorted(row["name"] for row in site.json(user, "usage")["rows"]) == sorted(users)
    (node,) = site.json(user, "top", "--cluster")["nodes"]
    assert (node["node"], len(node["gpus"])) == ("n1", 2)
    for job in ("101", "102"):
        for command in ("report", "summary", "jobstats --json", "get", "export --format csv"):
            status = site.run(user, *command.split(), job, status=None).returncode
            assert status == (0 if job in SEEN[user] else 1), command


@pytest.mark.parametrize("command", ["report", "summary", "jobstats"])
def test_anothers_job_that_slurm_knows_is_as_one_that_never_ran(site, command):
    assert "games" in site.run("root", "report", 7).stdout
    said = [site.run(LEADER, command, job, status=1) for job in (7, 1)]
    assert (said[0].stdout, said[0].stderr.replace("7", "1")) == ("", said[1].stderr)


@pytest.mark.parametrize("form", ["table", "json", "csv"])
@pytest.mark.parametrize(
    "command",
    [
        "report 101 --all",
        "summary 101 --for k8s",
        "list --user daemon --sort=-gpus",
        "jobstats 101",
        "list -n 0",
        "top 101",
        "stacks 101 --file -",
        "top 101 --machine",
        "plot 101 --out chart.jpg",
    ],
)
def test_the_answer_is_the_one_that_the_store_gives(site, command, form):
    words, zone = [*command.split(), "-o", form], {"TZ": "JST-9"}
    there, here = (site.run(user, *words, status=None, env=zone) for user in (ALICE, SERVICE))
    assert (there.returncode, there.stdout, there.stderr) == (here.returncode, here.stdout, here.stderr)


def test_a_page_is_saved_on_the_users_side(site):
    site.run(ALICE, "report", 101, "--html", "job.html")
    assert "della-101" in (site.home(ALICE) / "job.html").read_text()


@pytest.mark.parametrize(
    "options",
    ["", "--out a.PNG", "--out a.svg", "-m gpu_power --out a.svg --export a.html", "--export a.html"],
)
def test_a_chart_is_saved_on_the_users_side_as_the_store_gives_it(fw, site, options):
    def charts():
        return [path for path in site.home(ALICE).iterdir() if path.is_file()]

    for old in charts():
        old.unlink()
    site.run(ALICE, "plot", 101, *options.split())
    fw("--store", site.store, "plot", 101, *options.split())
    theirs = {path.name: path.read_bytes() for path in charts()}
    assert len(theirs) == max(1, options.count("--"))
    assert theirs == {name: (fw.folder / name).read_bytes() for name in theirs}


@pytest.mark.parametrize(
    ("names", "options"),
    [
        *(([name], []) for name in (".hidden.png", "../b.png", "b.sh", "torch.py%00.png")),
        (["b.png", "c.png"], []),
        (["b.png"], ["--export", "a.html"]),
    ],
)
def test_a_server_chooses_no_other_file(site, names, options):
    before = set(site.home(ALICE).iterdir())
    with stand_in({"status": 0, "output": "".join(f"--out\n{name}\ntext\n" for name in names)}) as (port, _):
        done = site.run(ALICE, "plot", 101, *options, "--store", f"http://127.0.0.1:{port}", status=1)
    assert "not asked for" in done.stderr and set(site.home(ALICE).iterdir()) == before


@pytest.mark.parametrize(
    "command",
    [
        *("report 101", "report 101 --html a.html", "list", "jobstats 101", "usage", "top 101"),
        *("plot 101 --export a.html", "stacks 101 --format folded --file a.html"),
    ],
)
def test_one_document_is_all_that_is_fetched(site, command):
    with stand_in({"status": 0, "output": f"{command.split()[-2:][0]}\n\nanswer\n"}) as (port, requests):
        site.run(ALICE, *command.split(), "--store", f"http://127.0.0.1:{port}")
    assert {target.partition("?")[0] for target, _ in requests} == {"/api/v1/command"}
    assert "a.html" not in requests[-1][0]


def test_a_wrapped_job_is_one_job(site):
    both = site.folder / "both.toml"
    own = f'store = "{site.home(BOB)}/.local/share/flopwatch"\nsite_store = "{site.store}"'
    both.write_text(own)
    # Real root reads both folders.
    env = {"FLOPWATCH_SITE_CONFIG": str(both)}
    for words in (["report", "102"], ["report", "wrapped"], ["list", "--user", BOB]):
        expected = json.loads(site.root(*words, "-o", "json", prefix=[], env=env).stdout)
        assert site.json(BOB, *words) == expected
    assert [(job["name"], job["gpus"]) for job in expected["jobs"]] == [("wrapped", 1)]


def test_a_personal_store_works_beside_the_server_and_without_it(site):
    home = site.home(ALICE) / "elsewhere"
    env = {"XDG_DATA_HOME": str(home)}
    site.run(ALICE, "run", "--name", "mine", "--", "true", env=env)
    first = site.json(ALICE, "list", "-n", 1, env=env)
    rest = site.json(ALICE, "list", "--after", first["next"], env=env)
    assert [job["name"] for job in first["jobs"] + rest["jobs"]] == ["mine", "job 101"]
    assert site.json(ALICE, "report", env=env)["job"]["name"] == "mine"
    assert site.json(ALICE, "compare", 101, "mine", env=env)

    down = ["--config", site.configure("down.toml", address=f"http://127.0.0.1:{free_port()}")]
    assert site.run(ALICE, "report", "mine", *down, env=env).stderr == ""
    listed = site.run(ALICE, "list", *down, env=env)
    assert "mine" in listed.stdout and "left out" in listed.stderr
    assert "refused" in site.run(ALICE, "report", 101, *down, status=1, env=env).stderr


def test_a_credential_is_good_once_for_one_request_to_one_server(site):
    credential = site.credential(ALICE, "jobs?limit=5")
    status, answer = site.get("/api/v1/jobs?limit=5", credential)
    assert (status, ids(answer["jobs"])) == (200, ["101"])
    status, answer = site.get("/api/v1/jobs?limit=5", credential)
    assert (status, "Replayed" in answer["error"]) == (401, True)
    for wrong in (
        site.credential(ALICE, "jobs?limit=6"),
        site.credential(ALICE, "jobs?limit=5", port=site.port + 1),
        site.munge(ALICE, "as for Slurm"),
        site.credential(ALICE, "jobs?limit=5")[:-9] + "AAAAAAAA:",
        None,
    ):
        assert site.get("/api/v1/jobs?limit=5", wrong)[0] == 401


def test_only_the_service_can_decode_a_commands_credential(site):
    with stand_in({"status": 0}) as (port, requests):
        site.run(ALICE, "list", "--store", f"http://127.0.0.1:{port}")
    target, header = requests[-1]
    credential = header.removeprefix("MUNGE ")
    decode = [MUNGE / "bin/unmunge", f"--socket={site.socket}"]
    assert "Unauthorized" in subprocess.run(decode, input=credential, capture_output=True, text=True).stderr
    assert "another request or server" in site.get(target, credential)[1]["error"]


def test_nothing_is_sent_to_another_user_who_holds_the_port(site):
    port = free_port()
    site.serve_as(BOB, "--listen", port)
    settings = site.configure("taken.toml", address=f"http://localhost:{port}")
    assert f"held by the user {BOB}" in site.run(ALICE, "link", "--config", settings, status=1).stderr


def test_off_loopback_both_sides_insist_on_tls(site):
    assert "TLS" in site.run(SERVICE, "serve", "--munge", "--listen", "0.0.0.0:0", status=2).stderr
    settings = site.configure("plain.toml", address="http://gpu.invalid:8642")
    assert "https://" in site.run(ALICE, "list", "--config", settings, status=1).stderr

    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        f"{request} -out cert.pem {names}".split(), cwd=site.folder, check=True, capture_output=True
    )
    (site.folder / "key.pem").chmod(0o644)
    port = free_port()
    site.serve("--tls-certificate", "cert.pem", "--tls-key", "key.pem", "--base-path", "/gpu", port=port)
    trust = f'ca_file = "{site.folder}/cert.pem"'
    settings = site.configure("tls.toml", address=f"https://127.0.0.1:{port}/gpu", more=trust)
    assert ids(site.json(ALICE, "list", "--config", settings)["jobs"]) == ["101"]


@pytest.mark.parametrize(
    "query",
    [
        {"name": "report", "operands": quote(SAMPLE_LOG, safe="") + ","},
        {"name": "report", "operands": "node:n1,"},
        {"name": "usage", "operands": "sacct.txt,"},
        {"name": "report", "operands": "101,", "options": "--model=sacct.txt,"},
        {"name": "report", "operands": "101,", "options": "--config=site-config.toml,"},
        {"name": "list", "options": "--store=shared,"},
        {"name": "top"},
        {"name": "top", "operands": "101,", "options": "--machine,"},
        {"name": "jobstats", "operands": "101,", "options": "--batch-script,"},
        {"name": "top", "options": "--machine,"},
        {"name": "prune", "operands": "101,"},
        {"name": "suspects", "options": "--clear=n1,"},
        {"name": "alerts", "options": "--once,"},
        {"name": "alerts", "options": "--test,"},
        {"name": "list", "zone": "../../../etc/passwd"},
    ],
    ids=str,
)
def test_a_caller_names_no_path_or_setting(site, query):
    route = f"command?{urlencode(query)}"
    status, answer = site.get(f"/api/v1/{route}", site.credential(ALICE, route))
    assert status == 400 or (answer["status"] in (1, 2) and not answer["output"]), answer


@pytest.mark.parametrize(("name", "option"), [("report", "--html"), ("plot", "--export"), ("plot", "--out")])
def test_a_file_is_never_saved_on_the_server(site, name, option):
    route = f"command?name={name}&operands=101,&options={option}=shared/new.svg,"
    output = site.get(f"/api/v1/{route}", site.credential(ALICE, route))[1]["output"]
    assert output.startswith(option) and ("<html" in output or "<svg" in output)
    assert not (site.store / "new.svg").exists()


@pytest.mark.parametrize("user", SEEN)
def test_a_link_signs_its_user_in_once(site, user):
    link = site.json(user, "link")["url"].removeprefix(f"http://127.0.0.1:{site.port}/#token=")
    assert site.get("/api/v1/jobs", token=link)[0] == 401
    session = site.get("/sign-in", token=link)[1]["token"]
    assert ids(site.get("/api/v1/jobs", token=session)[1]["jobs"]) == SEEN[user]
    forged = session.replace(f".{pwd.getpwnam(user).pw_uid}.", f".{pwd.getpwnam(SERVICE).pw_uid}.")
    for target, token in [("/sign-in", link), ("/sign-in", session), ("/api/v1/link", session)]:
        assert site.get(target, token=token)[0] == 401
    status, answer = site.get("/api/v1/jobs", token=forged)
    assert status == 401 and "flopwatch link" in answer["error"]


def test_a_link_opens_a_leaders_jobs_in_the_browser(site):
    listed, led, other = browse(site.port, site.run(LEADER, "link").stdout.strip(), [101, 102])
    assert ("job 101" in listed, "job 102" in listed) == (True, False)
    assert "della-101" in led and "No job that you may see" in other


def test_a_plus_in_a_links_token_stays_a_plus(fw):
    server = Server(fw, env={"FLOPWATCH_TOKEN": "a+b"})
    assert fw.json("list", "--store", f"http://127.0.0.1:{server.port}/?token=a+b")["jobs"] == []


def test_a_proxys_user_is_known_whatever_token_the_page_kept(fw, site):
    proxy = '[serve]\nmunge = true\nuser_header = "X-User"\ntrusted_proxies = ["127.0.0.1"]'
    server = Server(fw, settings=f'service.munge_socket = "{site.socket}"\n{proxy}')
    for user, status in [({"X-User": "ada"}, 200), ({}, 401)]:
        assert server.request("/api/v1/jobs", {"Flopwatch-Token": "ended", **user}).status == status


def test_an_answer_may_hold_any_text(fw):
    fw("run", "--name", 'loss: NaN \\": Infinity', "--", "true")
    link = Server(fw).link
    for form in ("table", "json"):
        assert fw("report", "-o", form, "--store", link).stdout == fw("report", "-o", form).stdout


def test_root_imports_into_the_sites_ledger_and_exports_from_it(site):
    write_tree(site.folder, {"bare.txt": "8|games|1772400000|1772409000|FAILED"})
    site.root("import", "bare.txt", "--columns", "jobid,user,start,end,state")
    assert site.json("root", "report", 8)["job"]["user"] == "games"
    assert "secret" in site.root("export", "--format", "xdmod").stdout


def test_links_and_sessions_expire(site):
    port = free_port()
    site.serve(port=port, settings='link_lifetime = "2s"\nsession_lifetime = "2s"')

    def link():
        return site.get("/api/v1/link", site.credential(ALICE, "link", port), port=port)[1]["token"]

    unopened = link()
    session = wait_for(lambda: site.get("/sign-in", token=link(), port=port)[1].get("token"))
    wait_for(lambda: site.get("/api/v1/guide", token=session, port=port)[0] == 401)
    assert site.get("/sign-in", token=unopened, port=port)[0] == 401


def test_what_users_cannot_do_says_so(site):
    assert "operators" in site.run(ALICE, "suspects", "--clear", "n1", status=1).stderr
    write_tree(site.folder, {"no-munge.toml": 'service.munge_socket = "/nowhere"'})
    said = site.run(ALICE, "list", "--config", site.folder / "no-munge.toml", status=1).stderr
    assert "MUNGE" in said and "/nowhere" in said
    checks = {check["id"]: check["status"] for check in site.json(ALICE, "doctor", status=None)["checks"]}
    assert checks["site_server"] == "ok"
    assert subprocess.run([*as_user(ALICE), "ls", site.store], capture_output=True).returncode != 0


def test_the_store_may_be_an_engine_that_users_never_ask(tmp_path):
    site, engine = MungeSite(), Engine("victoria-metrics", tmp_path / "engine")
    try:
        site.start_munged()
        site.configure(store=engine.store)
        site.root.env["FLOPWATCH_LEDGER"] = str(site.store / "ledger.sqlite")
        Driver(site.root).set("gpus=2", "utilization=90")
        site.record_jobs()
        del site.root.env["LD_LIBRARY_PATH"]
        site.serve()
        users = ["--config", site.configure("users.toml", store="prometheus+http://engine.invalid")]
        wait_for(lambda: engine.settle() or ids(site.json("root", "list", *users)["jobs"]) == SEEN["root"])
        for user in (ALICE, BOB, LEADER):
            assert ids(site.json(user, "list", *users)["jobs"]) == SEEN[user]
            assert len(site.json(user, "report", SEEN[user][0], *users)["gpus"]) == 1
            assert len(site.json(user, "usage", *users)["rows"]) == 1
        site.run(ALICE, "report", 102, *users, status=1)
    finally:
        engine.stop()
        site.remove()
