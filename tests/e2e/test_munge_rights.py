"""What a leader and an admin get from the server, by whichever route they ask."""

import pwd
import shutil
import time

import pytest
from engines import Engine
from fake_node import Node
from harness import Driver, wait_for, write_tree
from munge_site import ALICE, BOB, LEADER, MungeSite

ADMIN = "games"


def facts(user, account):
    return {"USER": user, "UID": pwd.getpwnam(user).pw_uid, "ACCOUNT": account}


@pytest.fixture(scope="module", params=["folder", "engine"])
def site(request, tmp_path_factory):
    """Only Slurm's accounting knows the account of Alice's job. Bob's met an Xid, and so did a free GPU."""
    site = MungeSite()
    engine = Engine("prometheus", tmp_path_factory.mktemp("engine")) if request.param == "engine" else None
    try:
        site.start_munged()
        site.configure(store=engine and engine.store)
        site.root.env["FLOPWATCH_LEDGER"] = str(site.store / "ledger.sqlite")
        driver = Driver(site.root)
        driver.set("gpus=3", "gpm=0")
        node, began = Node(site.root), int(time.time())
        node.start()
        node.begin(101, GPUS=0, **facts(ALICE, ""))
        node.begin(102, GPUS=1, **facts(BOB, "biology"))
        node.wait_for_jobs(2)
        node.end(101, **facts(ALICE, ""))
        node.wait_for_jobs(1)
        driver.set("1.xids=48", "2.xids=79")
        run = f"101|della|{ALICE}|physics|COMPLETED|{began}|{int(time.time())}|gres/gpu=1"
        write_tree(
            site.folder, {"sacct.txt": f"JobID|Cluster|User|Account|State|Start|End|AllocTRES\n{run}\n"}
        )
        site.root("import", "sacct.txt")
        wait_for(lambda: len(site.json("root", "alerts")["alerts"]) == 2)
        del site.root.env["LD_LIBRARY_PATH"]
        site.home(ADMIN).mkdir()
        shutil.chown(site.home(ADMIN), ADMIN)
        site.serve(settings=f'admins = ["{ADMIN}"]')
        yield site
    finally:
        site.remove()
        if engine:
            engine.stop()


def test_a_leader_has_a_job_whose_account_came_late(site):
    on_the_page = site.get("/api/v1/jobs", site.credential(LEADER, "jobs"))[1]["jobs"]
    for jobs in (site.json(LEADER, "list")["jobs"], on_the_page):
        assert [job["id"] for job in jobs] == ["della-101"]
    assert len(site.json(LEADER, "report", 101)["gpus"]) == 1


def test_an_admin_has_the_nodes_alerts_and_a_user_only_their_own(site):
    def codes(user):
        return sorted(alert["labels"]["code"] for alert in site.json(user, "alerts")["alerts"])

    assert (codes(ADMIN), codes(BOB), codes(ALICE)) == (["48", "79"], ["48"], [])


def test_anyone_may_avoid_a_suspect_but_not_learn_whose_job_it_was(site):
    assert site.run(ALICE, "suspects", "--hostlist").stdout == "n1\n"
    assert "della-102" in site.run(ADMIN, "suspects", "-o", "json").stdout
    told = site.run(ALICE, "suspects", "-o", "json").stdout
    assert "della-102" not in told and f'"{BOB}"' not in told and "biology" not in told
