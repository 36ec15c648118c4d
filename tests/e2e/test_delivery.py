"""Live alerts, and their way to a real Alertmanager and a real SMTP server."""

import signal
import ssl
import subprocess
import time

import pytest
from fake_node import Node
from harness import BINARY, wait_for, write_tree
from receivers import Alertmanager, MailSink

HOT = """
[alerts]
step = "200ms"
{}
[[alerts.rules]]
name = "hot"
condition = "gpu_temperature.mean > 85"
window = "400ms"
for = "400ms"
"""


def configure(fw, text):
    write_tree(fw.folder, {".config/flopwatch/config.toml": text})


def statuses(hook, path):
    return [body["status"] for body in hook.bodies(path)]


def test_run_tells_of_an_alert_while_the_job_goes_on(fw, driver, hook):
    configure(fw, HOT.format(f'slack = "{hook.address}/slack"'))
    driver.set("temperature=95")
    job = fw.start("--name", "<!channel>")
    assert "[warning] hot in job" in job.stderr.readline()
    driver.set("temperature=50")
    assert "[resolved] hot" in job.stderr.readline()
    fw.finish(job)
    firing, resolved = (body["text"] for body in hook.bodies("/slack"))
    assert "&lt;!channel&gt;" in firing and "95 °C" in firing and resolved.startswith("[resolved]")


def test_a_receiver_that_hangs_does_not_hold_the_job(fw, driver, hook):
    hook.shutdown()
    configure(fw, f'alerts.webhook = "{hook.address}"')
    driver.set("xids=13")
    assert "not every alert was delivered" in fw("run", "--", "sleep", "0.3").stderr
    assert fw.jobs()[0]["state"] == "succeeded"


@pytest.mark.parametrize("teller", ["agent", "watch"])
def test_once_each_through_a_restart_and_an_outage(fw, driver, hook, mail_sink, teller):
    manager = Alertmanager(fw, hook)
    channels = f'alertmanager = "{manager.address}"\nwebhook = "{hook.address}/own"\n'
    channels += 'mail_to = "ops@example.org"\nmail_owner = true'
    told = HOT.format(channels) + mail_sink.settings
    configure(fw, told if teller == "agent" else "")
    (fw.folder / "watch.toml").write_text(told)
    node = Node(fw)
    node.start()
    node.begin(7, GPUS="0")
    node.wait_for_jobs(1)
    watchers = []

    def restart():
        if teller == "agent":
            node.stop(signal.SIGKILL)
            node.start()
            return
        if watchers:
            watchers[-1].kill()
            watchers[-1].wait()
        words = ["--config", "watch.toml", "alerts", "--watch", "--state-dir", "watch"]
        watchers.append(fw.spawn([BINARY, *words], stdout=subprocess.DEVNULL))

    restart()
    mail_sink.stop()
    driver.set("temperature=95")
    wait_for(lambda: statuses(hook, "/own"))
    time.sleep(0.5)
    restart()
    manager.start()
    mail_sink.start()
    wait_for(lambda: statuses(hook, "/alertmanager") and mail_sink.mails)
    time.sleep(0.5)
    restart()
    node.wait_for_ticks(15)
    assert statuses(hook, "/own") == ["firing"]

    hook.status = 503
    driver.set("temperature=50")
    wait_for(lambda: len(mail_sink.mails) > 1)
    hook.status = 200
    wait_for(lambda: len(statuses(hook, "/alertmanager")) > 1 and len(statuses(hook, "/own")) > 1)
    time.sleep(0.5)
    restart()
    node.wait_for_ticks(15)
    assert statuses(hook, "/own") == statuses(hook, "/alertmanager") == ["firing", "resolved"]
    assert [subject.split()[1] for subject in mail_sink.subjects()] == ["[warning]", "[resolved]"]
    assert mail_sink.mails[0].recipients == ["ops@example.org", "ada@example.org"]
    labels = hook.bodies("/alertmanager")[0]["commonLabels"]
    assert labels.items() >= {"alertname": "hot", "node": "n1", "gpu": "0", "user": "ada"}.items()


def test_a_jobs_end_resolves_its_alert_and_the_store_shows_what_fires(fw, driver, hook):
    configure(fw, HOT.format(f'webhook = "{hook.address}/own"'))
    driver.set("gpus=2", "0.temperature=95")
    node = Node(fw)
    node.begin(7, GPUS="0")
    node.start()
    [alert] = wait_for(lambda: fw.json("alerts")["alerts"])
    assert (alert["rule"], alert["user"]) == ("hot", "ada")
    driver.set("1.xids=79")
    wait_for(lambda: len(hook.posts) >= 2)
    node.end(7)

    def told():
        return {
            (body["status"], one["rule"], bool(one["job"]))
            for body in hook.bodies("/own")
            for one in body["alerts"]
        }

    wait_for(lambda: ("resolved", "hot", True) in told())
    assert ("firing", "xid_hardware", False) in told()


def test_mail_goes_over_tls_with_a_password_or_not_at_all(fw, mail_sink):
    from aiosmtpd.smtp import AuthResult

    request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=sink"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split()], cwd=fw.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(fw.folder / "cert", fw.folder / "key")
    secure = MailSink(
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(success=tuple(given[-1]) == (b"fw", b"secret")),
    )
    (fw.folder / "password").write_text("secret\n")

    def send(sink, more, status):
        settings = sink.settings.replace("smtp://", "smtp://fw@") + f'password_file = "password"\n{more}'
        configure(fw, 'alerts.mail_to = "ops@example.org"\n' + settings)
        return fw("alerts", "--test", status=status).stdout

    try:
        assert "offers no TLS" in send(mail_sink, "", 1)
        assert "TLS failed" in send(secure, "", 1)
        assert send(secure, 'ca_file = "cert"', 0) == "mail: sent\n"
        assert len(secure.mails) == 1 and not mail_sink.mails
    finally:
        secure.stop()
