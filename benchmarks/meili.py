"""Meilisearch as a peer: a server of our own on loopback, and the little of its API that we use."""

import json
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

NAME = "Meilisearch"
START_SECONDS = 60


class Client:
    """One connection that stays open, as a pooled one would."""

    def __init__(self, port):
        self.connection = HTTPConnection("127.0.0.1", port)

    def request(self, method, path, body=None):
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        try:
            self.connection.request(method, path, content, headers)
            response = self.connection.getresponse()
        except ConnectionError:  # The server closes a connection that has been idle.
            self.connection.close()
            self.connection.request(method, path, content, headers)
            response = self.connection.getresponse()
        answer = json.load(response)
        if response.status >= 400:
            raise RuntimeError(f"{NAME}: {answer['message']}")
        return answer

    def version(self):
        return self.request("GET", "/version")["pkgVersion"]

    def documents(self, index):
        """How many the index has; 0 if there is none."""
        indexes = self.request("GET", "/stats")["indexes"]
        return indexes.get(index, {}).get("numberOfDocuments", 0)

    def build(self, index, settings, documents):
        """Replace the index. The settings go first, so that the text is read only once."""
        self.request("DELETE", f"/indexes/{index}")
        self.configure(index, settings)
        self._finish("POST", f"/indexes/{index}/documents?primaryKey=id", documents)

    def configure(self, index, settings):
        self._finish("PATCH", f"/indexes/{index}/settings", settings)

    def search(self, index, **parameters):
        return self.request("POST", f"/indexes/{index}/search", parameters)

    def _finish(self, method, path, body):
        task = self.request(method, path, body)
        address = f"/tasks/{task['taskUid']}"
        while task["status"] in ["enqueued", "processing"]:
            time.sleep(0.1)
            task = self.request("GET", address)
        if task["status"] != "succeeded":
            raise RuntimeError(f"{NAME}: {task['error']}")


@contextmanager
def server(folder=None):
    """A client, or None if the program is not installed. The data stay only if given a folder."""
    if not shutil.which("meilisearch"):
        print(f"{NAME} is not on the PATH, and is left out")
        yield None
        return
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        command = ["meilisearch", "--no-analytics", f"--http-addr=127.0.0.1:{port}"]
        command += [f"--db-path={folder.resolve() if folder else 'data'}", "--log-level=ERROR"]
        command += ["--http-payload-size-limit=8GB", "--max-indexing-memory=5GB"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=scratch, **quiet) as process:
            try:
                client = Client(port)
                with closing(client.connection):
                    _wait_for(client, process)
                    yield client
            finally:
                process.terminate()


def _wait_for(client, process):
    stop = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < stop:
        try:
            client.version()
            return
        except ConnectionError:
            client.connection.close()
            time.sleep(0.1)
    raise RuntimeError(f"this did not start: {' '.join(process.args)}")
