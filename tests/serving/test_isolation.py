"""What one client and its simulator do reaches no other, and its Environment is closed."""

import socket
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from evopolicygym.serving import Limits, Server
from tests.serving.games import Trap
from tests.serving.support import Client, served, until


def trap(folder, *words):
    return served("tests.serving.games:Trap", "--param", f"folder={folder}", *words)


def begun(clients, server, folder, order):
    client = clients.enter_context(Client(server.url))
    client.reset()
    client.tell("step", {"action": f"{order} {order}"})
    until((folder / f"{order}.began").exists)
    return client


def play(client):
    client.reset()
    assert [client.step(each)["done"] for each in (1, "print", "end")] == [False, False, True]


@pytest.mark.parametrize("workers", [1, 32])
def test_a_hang_is_answered_and_closed_while_others_play(tmp_path, workers):
    with (
        trap(tmp_path, "--environment-timeout", 1, "--workers", workers) as server,
        ExitStack() as clients,
    ):
        bystander = clients.enter_context(Client(server.url))
        orders = ("native", "sleep", "spin")
        stuck = {order: begun(clients, server, tmp_path, order) for order in orders}
        play(bystander)
        for order, client in stuck.items():
            assert "hung in step()" in client.hear()["message"]
            until((tmp_path / f"{order}.closed").exists)
        play(bystander)
        play(clients.enter_context(Client(server.url)))
    assert server.summary == {"episodes": 3, "failures": 0, "faults": 3, "score": None}
    assert server.status == 1 and server.errors.count("hung in step()") == 3


def test_a_crash_or_a_held_lock_ends_only_its_own_worker(tmp_path):
    with trap(tmp_path, "--environment-timeout", 1) as server, ExitStack() as clients:
        bystander = clients.enter_context(Client(server.url))
        bystander.reset()
        lost = [begun(clients, server, tmp_path, order) for order in ("crash", "locked")]
        play(clients.enter_context(Client(server.url)))
        for client in lost:
            with pytest.raises(ConnectionClosed):
                client.hear()
        assert bystander.step("end")["done"]
    assert "was killed by SIGKILL" in server.errors and "hung in native code" in server.errors
    assert server.summary == {"episodes": 2, "failures": 0, "faults": 2, "score": None}


def test_pings_are_answered_during_a_slow_step(tmp_path):
    with Server(Trap(str(tmp_path)), port=0) as server, ExitStack() as clients:
        client = begun(clients, server, tmp_path, "wait")
        assert client.socket.ping().wait(20)
        (tmp_path / "wait.go").touch()
        assert client.hear()["reward"] == 1


@pytest.mark.parametrize("order", ["stay", "wait"])
def test_a_client_that_vanishes_has_failed(tmp_path, order):
    with Server(Trap(str(tmp_path)), port=0) as server, ExitStack() as clients:
        begun(clients, server, tmp_path, order).socket.socket.shutdown(socket.SHUT_RDWR)
        (tmp_path / "wait.go").touch()
        until((tmp_path / f"{order}.closed").exists)
    assert (server.served.failures, server.served.score) == (1, -10)


def test_an_idle_client_is_sent_away_though_it_pings(tmp_path):
    limits = Limits(idle_seconds=1, workers=1)
    with Server(Trap(str(tmp_path)), port=0, limits=limits) as server:
        silent = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])))
        with silent, Client(server.url, ping_interval=0.1) as client:
            client.reset()
            client.step("stay idle")
            assert "idle for 1 seconds" in client.hear()["message"]
            assert (tmp_path / "idle.closed").exists()
            silent.settimeout(60)
            silent.makefile("rb").read()


def test_stopping_closes_every_environment_and_blames_nobody(tmp_path):
    with ExitStack() as clients, Server(Trap(str(tmp_path)), port=0) as server:
        for name in ("forked", "spawned"):  # the second worker starts beside this test's threads
            assert begun(clients, server, tmp_path, name).hear()["reward"] == 1
    assert len(list(tmp_path.glob("*.closed"))) == 2 and server.served.episodes == 0
