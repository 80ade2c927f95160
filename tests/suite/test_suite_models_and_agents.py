"""A model on a loopback server, the tuner, and scripts that stand in for an agent."""

from pathlib import Path

import pytest

from evopolicygym.run import named, read_run
from evopolicygym.suite import AgentPlayer, SuiteInterrupted, play_suite
from tests.models.server import error, serving, solver
from tests.suite.support import kept, scores

TOOLS = """
episodes: 6
anchors: {zero: 0, one: 1}
runs: {budget: 5, validation_episodes: 2}
members:
  drawn: {benchmark: lookup_submit, parameters: {random_value: true, max_steps: 3}}
"""
SUBMIT = "evopolicygym-session submit program --episodes 0:2\n"


@pytest.fixture(autouse=True)
def tools(here, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    Path("tools.yaml").write_text(TOOLS)


def test_a_model_pays_for_no_episode_twice_and_a_changed_one_plays_again(command):
    def tiring(request):
        return error(400, "out of credit") if len(server.requests) == 7 else solver(request)

    def play(*more, url=None):
        words = [
            "tools.yaml",
            "--model",
            "small",
            "--concurrency",
            "1",
            "--record-to",
            "out",
            "--json",
        ]
        return command(*words, "--base-url", url or server.url, *more)

    with serving(tiring) as server, serving(solver) as other:
        status, table, _ = play()
        assert (status, table["players"][0]["aggregate"]) == (1, None)
        assert "out of credit" in table["players"][0]["members"][0]["problem"]
        status, table, _ = play()
        assert (status, scores(table), len(server.requests)) == (0, {"drawn": 1}, 2 * 6 + 1)
        assert Path("out", table["players"][0]["members"][0]["measured"]["record"]).is_file()

        table = play("random", "--workers", "1")[1]
        assert [player["aggregate"]["mean"] for player in table["players"]] == [0, 1]
        assert (kept(table, 1), len(server.requests)) == (["drawn"], 13)
        for change in ("temperature=0", "policy-version=1", "system-prompt=Hi", "seed=1"):
            before = len(server.requests)
            assert (kept(play(f"--{change}")[1]), len(server.requests)) == ([], before + 12)
        assert (kept(play(url=other.url)[1]), len(other.requests)) == ([], 12)
    assert not any(b"127.0.0.1" in file.read_bytes() for file in Path("out").rglob("*.json"))


def test_an_agent_gets_a_run_on_each_member_and_its_assessment_is_the_score(command):
    words = [
        "tiny.yaml",
        "--agent",
        "tuner",
        "--budget",
        "5",
        "--workers",
        "1",
        "--record-to",
        "out",
        "--json",
    ]
    status, table, _ = command(*words)
    pole, lookup = table["players"][0]["members"]
    run = read_run(Path("out", pole["measured"]["record"]))
    assert (run.episodes_used, run.assessment.split, run.assessment.episodes) == (5, "test", 6)
    assert pole["measured"]["score"] == run.assessment.score
    assert pole["measured"]["interval"] == list(run.assessment.interval[1:])
    assert str(run.config.seed) not in Path("out/suite-results.json").read_text()
    # The tuner knows only CartPole. A Run that left nothing to score is tried anew.
    assert (status, table["players"][0]["aggregate"]) == (1, None)
    assert "agent_failed and no submission" in lookup["problem"]
    assert kept(command(*words)[1]) == ["pole"]
    assert len(list(Path("out/members/lookup_submit").glob("*.run-*"))) == 2


def test_a_run_without_finish_is_assessed_and_an_edited_agent_runs_again(command):
    Path("agent.sh").write_text(SUBMIT)
    words = ["tools.yaml", "--agent", "sh agent.sh hush", *["--workers", "1", "--record-to", "out"]]
    status, table, _ = command(*words, "--json")
    (player,) = table["players"]
    measured = player["members"][0]["measured"]
    assert (status, player["name"], measured["score"]) == (0, "agent.sh", 1)
    assert "ended with agent_exited" in measured["note"]
    run = read_run(Path("out", measured["record"]))
    assert (run.config.episode_budget, run.validation.episodes_per_candidate) == (5, 2)
    assert run.benchmark.environment_parameters == {"max_steps": 3, "random_value": True}
    Path("agent.sh").write_text(f"cp program/policy.py analysis/\n{SUBMIT}")
    assert kept(command(*words, "--json")[1]) == []
    table = command(*words, "--json", "--start-from", "mine/lookup_submit")[1]
    assert scores(table) == {"drawn": 0}


def test_an_interrupted_run_goes_on_with_what_is_left_of_its_budget():
    class Stop:
        def on_event(self, event):
            if event.name == "submission_published":
                raise KeyboardInterrupt

    def play(observer):
        player = AgentPlayer(named.Recipe(agent="sh agent.sh"), observer=observer)
        return play_suite("tools.yaml", player, record_to="out", workers=1)

    Path("agent.sh").write_text(SUBMIT)
    with pytest.raises(SuiteInterrupted):
        play(Stop())
    assert play(None).players[0].aggregate.mean == 1
    (folder,) = Path("out/members/drawn").glob("*.run-*")
    assert read_run(folder).episodes_used == 4
