"""On a real server, since it is the server that takes chunks apart."""

import socket
from urllib.parse import urlsplit

import httpx2

from tests.support.web_server import web_server

MB = 2**20


def answer_to_unfinished_body(url, path, headers, megabytes):
    """The body never ends, so an answer shows that the server did not wait for all of it."""
    with socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=120) as client:
        client.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode())
        for _ in range(megabytes):
            client.sendall(b"%x\r\n%s\r\n" % (MB, b"x" * MB))
        answer = b""
        while b"again" not in answer and (more := client.recv(4096)):
            answer += more
        return answer.decode()


def test_too_much_is_refused_with_its_limit_and_a_remedy(transactional_db, api_as, repository):
    token, chunked = api_as("owner").defaults["HTTP_AUTHORIZATION"], "Transfer-Encoding: chunked"
    known, upload = f"\r\nAuthorization: {token}", "/api/v1/runs/with-attachments"
    with web_server() as url:
        for path, headers, megabytes, words in (
            ("/api/v1/runs", f"Content-Length: {10**12}{known}", 0, "1,048,576 bytes. Shorten"),
            ("/api/v1/runs", chunked + known, 2, "1,048,576 bytes. Shorten"),
            ("/login", chunked, 2, "1,048,576 bytes. Shorten"),
            (upload, chunked, 2, "1,048,576 bytes. Log in"),
            (upload, chunked + known, 33, "33,554,432 bytes. Shorten"),
        ):
            answer = answer_to_unfinished_body(url, path, headers, megabytes)
            assert answer.startswith("HTTP/1.1 413") and words in answer, answer

        with httpx2.Client(
            base_url=f"{url}/api/v1", headers={"Authorization": token}, trust_env=False
        ) as api:
            pasted = api.post("/runs", json={"repo_id": repository.pk, "task": "😀" * 50_001}, timeout=120)
            assert "the limit is 50,000. Shorten it, and attach logs" in pasted.json()["detail"]
            assert "1,000 fields" in api.get("/runs?" + "a=1&" * 1_001, timeout=120).json()["detail"]
