"""A real API server with etcd. The tests play the kubelet."""

import json
import ssl
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import grpc
from engines import field
from harness import ROOT, needs, wait_for
from servers import DEPS, QUIET, free_port

CHART = ROOT / "deploy/helm/flopwatch"


def stamp(seconds_ago=0):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - seconds_ago))


class ApiServer:
    def __init__(self, folder):
        self.folder, self.programs = folder, DEPS / "kubernetes/bin"
        needs(self.programs.exists() and (DEPS / "etcd").exists(), "kube-apiserver, helm and etcd")
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.etcd = subprocess.Popen(
            [
                DEPS / "etcd/usr/bin/etcd",
                "--data-dir=etcd",
                f"--listen-client-urls={etcd}",
                f"--advertise-client-urls={etcd}",
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster=default={peer}",
            ],
            cwd=folder,
            **QUIET,
        )
        subprocess.run(["openssl", "genrsa", "-out", "key.pem", "2048"], cwd=folder, check=True, **QUIET)
        (folder / "tokens").write_text("admin,admin,1,system:masters\n")
        port = free_port()
        self.address, self.ca = f"https://127.0.0.1:{port}", folder / "apiserver.crt"
        self.command = [
            self.programs / "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            "--cert-dir=.",
            "--service-account-key-file=key.pem",
            "--service-account-signing-key-file=key.pem",
            "--service-account-issuer=test",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--disable-admission-plugins=ServiceAccount",
            "--min-request-timeout=5",
        ]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, cwd=self.folder, **QUIET)

        def is_ready():
            try:
                return self("GET", "/api/v1/namespaces/default") and self("GET", "/readyz")
            except OSError:
                time.sleep(0.2)

        wait_for(is_ready, 120)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def remove(self):
        self.stop()
        self.etcd.kill()
        self.etcd.wait()

    def __call__(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            self.address + path,
            body and json.dumps(body).encode(),
            {"Authorization": "Bearer admin", "Content-Type": kind},
            method=method,
        )
        with urllib.request.urlopen(
            request, context=ssl.create_default_context(cafile=self.ca), timeout=30
        ) as reply:
            text = reply.read()
        return json.loads(text) if text.startswith(b"{") else text

    def helm(self, *words):
        env = {
            "HOME": str(self.folder),
            "HELM_KUBEAPISERVER": self.address,
            "HELM_KUBETOKEN": "admin",
            "HELM_KUBECAFILE": str(self.ca),
        }
        result = subprocess.run([self.programs / "helm", *words], env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def agent_token(self, secret):
        """Of the chart's service account. It is good for as long as the secret exists."""
        self("POST", "/api/v1/namespaces/default/secrets", {"metadata": {"name": secret}})
        bound = {"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": secret}}
        return self("POST", "/api/v1/namespaces/default/serviceaccounts/fw-agent/token", {"spec": bound})[
            "status"
        ]["token"]


class Kubelet:
    """Its pod-resources API, on a real gRPC server."""

    def __init__(self, socket):
        self.pods, self.allocatable = {}, []
        self.server = grpc.server(ThreadPoolExecutor(1))
        answer = grpc.unary_unary_rpc_method_handler(self.list)
        methods = {
            "List": answer,
            "GetAllocatableResources": grpc.unary_unary_rpc_method_handler(self.list_all),
        }
        self.server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler("v1.PodResourcesLister", methods)]
        )
        self.server.add_insecure_port(f"unix:{socket}")
        self.server.start()

    def give(self, pod, *ids):
        self.pods[pod] = field(2, field(1, "nvidia.com/gpu") + b"".join(field(2, one) for one in ids))

    def give_claimed(self, pod, pool, device):
        self.pods[pod] = field(5, field(4, field(2, "gpu.nvidia.com") + field(3, pool) + field(4, device)))

    def list_all(self, request, context):
        return b"".join(field(1, field(1, "nvidia.com/gpu") + field(2, one)) for one in self.allocatable)

    def list(self, request, context):
        # More than HTTP/2 sends without being asked.
        others = {f"other-{number}": field(1, "x" * 100) for number in range(1000)}
        return b"".join(
            field(1, field(1, name) + field(2, "default") + field(3, container))
            for name, container in {**others, **self.pods}.items()
        )
