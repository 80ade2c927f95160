"""A system prompt that comes from a file."""

import pytest

from evopolicygym.cli import main
from tests.models.server import said, serving


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "it is empty"), (b" \r\n", "it is empty"), ("Win.".encode("utf-16"), "it is not UTF-8")],
)
def test_a_file_without_a_readable_prompt_is_refused(tmp_path, capfd, content, message):
    (prompt := tmp_path / "prompt.txt").write_bytes(content)
    with serving(lambda _: said("submit:1")) as server:
        model = ["--model", "m", "--base-url", server.url, "--system-prompt-file", str(prompt)]
        assert main(["evaluate", "lookup_submit", "--episodes", "1", *model]) == 2
        assert not server.requests
    assert f"prompt.txt: {message}" in capfd.readouterr().err
