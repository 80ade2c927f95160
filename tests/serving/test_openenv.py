"""OpenEnv's protocol, its rules of play, and what a client may know and reach."""

import json
import random
import socket
from base64 import b64encode
from contextlib import ExitStack
from http.client import HTTPConnection

import jsonschema
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from evopolicygym.cli import main
from evopolicygym.errors import InputError
from evopolicygym.evaluation import plan_episodes
from evopolicygym.serving import Limits, Server
from evopolicygym.trajectory import Store
from tests.schema_validation import validate
from tests.serving.games import HELD_OUT, SECRET, Camera, Trap
from tests.serving.support import Client, served

TOKEN = "made-up-0123456789"
ONE = Limits(workers=1)


@pytest.fixture(scope="module")
def url():
    with served("tests.serving.games:Trap", "--workers", 1, "--message-size", "128K") as server:
        yield server.url
    assert (server.status, server.errors) == (0, "noise from a constructor\n")


def fetch(url, path, method="GET", **headers):
    http = HTTPConnection(url.removeprefix("http://"))
    http.request(method, path, "{}" if method == "POST" else None, headers)
    with http.getresponse() as response:
        return response.status, json.loads(response.read()) if response.status == 200 else None


def marks(benchmark, *resets, **options):
    with Server(benchmark, port=0, limits=ONE, **options) as server, Client(server.url) as client:
        return [client.reset(**each)["observation"]["mark"] for each in resets]


def test_steps_come_between_a_reset_and_the_end(url):
    with Client(url) as client:
        assert "before a reset" in client.step(1)["message"]
        first = client.reset(episode_id="mine")
        assert (first["reward"], first["done"]) == (None, False)
        assert client.ask("step", {"action": 1, "metadata": {}}) == first | {"reward": 1.0}
        assert client.ask("state") == {"episode_id": "mine", "step_count": 1}
        last = client.step("end")
        assert last["done"] and last["metadata"]["terminated"] and last["metadata"]["score"] == 2
        assert "after the Episode's end" in client.step(1)["message"]
        assert not client.reset()["done"]
        client.tell("close", None)
        with pytest.raises(ConnectionClosed):
            client.hear()


@pytest.mark.parametrize(
    "data",
    [
        *({"action": each} for each in (True, 1.5, None, [1], 2**80, float("nan"), "\ud800")),
        {},
        {"move": 1},
        {"action": 1, "more": 2},
    ],
    ids=ascii,
)
def test_what_a_model_can_get_wrong_ends_at_the_failure_return(url, data):
    with Client(url) as client:
        client.reset()
        first, last = client.step(1), client.ask("step", data)
    assert last["done"] and last["observation"]["refusal"]
    assert first["reward"] + last["reward"] == last["metadata"]["score"] == -10
    assert last["metadata"]["failure"] == "invalid_action"


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("{", "INVALID_JSON"),
        (b"\xff\xfe", "INVALID_JSON"),
        ("[]", "INVALID_JSON"),
        ("[" * 50_000 + "]" * 50_000, "INVALID_JSON"),
        ('{"type": ["step"]}', "UNKNOWN_TYPE"),
        ('{"type": "step", "data": 1}', "VALIDATION_ERROR"),
        *(
            (json.dumps({"type": "reset", "data": data}), "VALIDATION_ERROR")
            for data in (
                *({"seed": each} for each in ("1", True, -1, 2**64, 1.0)),
                *({"split": "test"}, {"scenario": 1}, {"index": 10**9}, {"seed": 1, "index": 1}),
                *({"episode_id": 1}, {"policy_version": -1}, []),
            )
        ),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_bad_message_is_told_so_and_changes_nothing(url, message, code):
    with Client(url) as client:
        client.reset()
        client.socket.send(message)
        assert client.hear()["code"] == code
        assert client.step("end")["metadata"]["score"] == 1


def test_a_message_may_come_in_fragments_and_ahead_of_its_turn(url):
    with Client(url) as client:
        client.socket.send(['{"type": ', "", '"reset"}'])
        client.tell("step", {"action": "end"})
        assert [client.hear()["done"], client.hear()["done"]] == [False, True]


def test_garbage_and_oversized_messages_harm_no_other_client(url):
    chance = random.Random(0)
    with Client(url) as bystander:
        bystander.reset()
        with Client(url) as client, pytest.raises(ConnectionClosed, match="1009"):
            client.step("x" * 2**17)
        for _ in range(20):
            with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as raw:
                raw.sendall(chance.randbytes(200) + b"\r\n\r\n")
                assert raw.recv(12) == b"HTTP/1.1 400"
            with Client(url, close_timeout=0) as client:
                client.reset()
                client.socket.socket.sendall(chance.randbytes(200))
        assert bystander.step("end")["metadata"]["score"] == 1


def test_the_pages_describe_what_is_sent(url):
    schemas = fetch(url, "/schema")[1]
    assert schemas["action"]["required"] == ["action"] and schemas["action"]["title"] != "Action"
    assert "Mind the trap." in schemas["action"]["description"]
    with Client(url) as client:
        for result in (client.reset(), client.step([])):
            jsonschema.validate(result["observation"], schemas["observation"])
        jsonschema.validate(client.ask("state"), schemas["state"])
        assert client.ask("mcp", {"id": 7})["id"] == 7
    assert fetch(url, "/health") == (200, {"status": "healthy"})
    assert fetch(url, "/metadata")[1]["name"] == "tests/Trap-v1"
    assert fetch(url, "/mcp", "POST")[1]["jsonrpc"] == "2.0"
    assert not {"/reset", "/step", "/state"} & fetch(url, "/openapi.json")[1]["paths"].keys()
    assert fetch(url, "/reset", "POST")[0] == 404


def test_a_tensor_is_nested_arrays_under_one_key():
    with Server(Camera(), port=0) as server, Client(server.url) as client:
        assert client.reset()["observation"] == {"observation": [[[7] * 3] * 32] * 32}


def test_equal_seeds_agree_between_machines_and_no_seed_repeats_nothing(monkeypatch, tmp_path):
    resets = [{"seed": 0}, {"seed": 1}, {"seed": 0}, {}, {}]
    here, held_out = marks(Trap(), *resets), marks(Trap(), *resets, split="test")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    there = marks(Trap(), *resets)
    assert here[:3] == there[:3] and here[0] == here[2]
    assert len({*here, *there}) == 6
    assert not {*held_out} & {*marks(Trap(), *resets, split="test")}
    assert marks(Trap(), *resets, seed=3) == marks(Trap(), *resets, seed=3)


def test_no_seed_leads_from_the_train_split_to_another(url):
    with Client(url) as client:
        for seed in (0, HELD_OUT, HELD_OUT + 1, 2**64 - 1):
            assert not client.reset(seed=seed)["observation"]["is_held_out"]


def test_an_index_is_a_place_in_an_evaluation():
    plan = plan_episodes(Trap(), "test", count=3)
    expected = [each.episode.environment_seed % 1_000_003 for each in plan]
    assert marks(Trap(), *({"index": index} for index in range(3)), split="test") == expected


def test_tasks_retries_a_mask_and_a_record(doors, tmp_path):
    store = tmp_path / "store.db"
    with served("doors:Doors", "--record", store, "--policy-version", 2, cwd=doors) as server:
        with Client(server.url) as one, Client(server.url) as other:
            dealt = [each.reset()["observation"]["room"] for each in (one, other) * 3]
            seeded = [other.reset(seed=seed)["observation"]["room"] for seed in range(6)]
            assert sorted(dealt) == sorted(seeded) == [f"train {n}" for n in range(6)]
            assert one.reset(policy_version=3)["observation"]["legal_actions"] == [0, 2]
            retry, last = one.step(1), one.step(2)
            assert retry["observation"]["refusal"] == "that door is locked"
            assert (retry["reward"], retry["done"], last["metadata"]["score"]) == (
                -0.25,
                False,
                0.75,
            )
            with Store(store) as opened:
                kept = opened[last["metadata"]["trajectory_id"]]
            assert (kept.policy_version, kept.split, kept.score) == (3, "train", 0.75)
            assert sum(other.step("2")["reward"] for _ in range(2)) == -5
            one.reset()
            assert [one.step(0) for _ in range(3)][-1]["metadata"]["truncated"]
        unfinished = Client(server.url)
        unfinished.reset()
    with unfinished:
        assert unfinished.hear()["message"] == "the server is stopping"
    score = pytest.approx((0.75 + 3 - 5 * 12) / 14)
    assert server.summary == {"episodes": 14, "failures": 12, "faults": 0, "score": score}
    assert (server.status, server.errors) == (0, "")
    for line in (server.listening, server.summary):
        validate(line, "commands/serve.schema.json")
    with Store(store) as opened:
        assert [each.failure for each in opened].count("protocol_error") == 11 == len(opened) - 3


def test_a_fault_tells_the_operator_its_cause_and_the_client_nothing():
    faults = []
    with Server(Trap(), port=0, on_fault=faults.append) as server, Client(server.url) as client:
        heard = [client.reset(), client.step(1), client.ask("state"), client.step("raise")]
        heard += [client.step(1), client.reset(), client.step("end")]
    assert heard[3]["code"] == heard[4]["code"] == "EXECUTION_ERROR" and heard[-1]["done"]
    [fault] = faults
    for private in (SECRET, fault.__cause__.args[0].split()[1], "KeyError", "games.py"):
        assert private not in json.dumps(heard)
    assert (server.served.episodes, server.served.failures, server.served.score) == (1, 0, None)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234"}, 200),
        ({"Host": "[::1]:80", "Origin": "http://[::1]:80"}, 200),
        *(
            ({"Host": name}, 403)
            for name in ("a.invalid", "127.0.0.1.a.invalid", "a@localhost", "")
        ),
        ({"Host": "a.invalid", "Origin": "http://a.invalid"}, 403),
        *(({"Origin": name}, 403) for name in ("http://a.invalid", "null", "http://127.0.0.1:1")),
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused(url, headers, status):
    assert fetch(url, "/health", **headers)[0] == status
    assert fetch(url, "/ws", **headers)[0] in ((403,) if status == 403 else (400, 426))


def test_a_token_is_asked_of_every_request():
    with Server(Trap(), port=0, token=TOKEN, allowed_hosts=["Box.invalid"], limits=ONE) as server:
        basic = b64encode(f"any:{TOKEN}".encode()).decode()
        for wrong in ("", TOKEN, f"Bearer {TOKEN}0", "Bearer é", "Basic é", "Basic !"):
            assert fetch(server.url, "/schema", Authorization=wrong)[0] == 401
        assert fetch(server.url, "/health", Authorization=f"Basic {basic}", Host="box.invalid") == (
            200,
            {"status": "healthy"},
        )
        with pytest.raises(InvalidStatus, match="401"):
            Client(server.url)
        with Client(server.url, additional_headers={"Authorization": f"Bearer {TOKEN}"}) as client:
            assert not client.reset()["done"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--host 0.0.0.0", "needs a token"),
        ("--host ::", "needs a token"),
        ("--port 70000", "65535"),
        ("--split final", "unknown split 'final'"),
        ("--mcp --port 1", "--port does not go with --mcp"),
        ("--episode 1", "needs --mcp"),
        ("--message-size 0", "positive"),
    ],
)
def test_bad_usage_starts_nothing(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.delenv("EVOPOLICYGYM_TOKEN", raising=False)
    assert main(["serve", "lookup_submit", "--record", str(tmp_path / "s.db"), *words.split()]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_weak_token_and_a_port_in_use_are_refused(url):
    with pytest.raises(InputError, match="at least 16"):
        Server(Trap(), port=0, token="short")
    with pytest.raises(InputError, match="in use"):
        Server(Trap(), port=int(url.rpartition(":")[2]))


def test_connections_are_limited_and_a_place_is_free_once_it_is_left():
    limits = Limits(connections=2, workers=1)
    with Server(Trap(), port=0, limits=limits) as server, ExitStack() as clients:
        first, second, third = (clients.enter_context(Client(server.url)) for _ in range(3))
        refused = third.reset()
        assert (refused["code"], refused["max_sessions"]) == ("CAPACITY_REACHED", 2)
        for each in (third, second):
            each.socket.close()
        with Client(server.url) as fourth:
            assert not fourth.reset()["done"] and not first.reset()["done"]
