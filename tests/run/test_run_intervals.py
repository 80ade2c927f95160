"""A Run's intervals, and its report's, count a repeated task once."""

from evopolicygym.authoring import EpisodeSpec
from evopolicygym.report import read_report
from evopolicygym.run import AssessmentConfig
from evopolicygym.statistics import why_no_interval
from tests.run.support import Echo, play


class ThreeTasks(Echo):
    def episodes(self, split, *, seed, count):
        return [EpisodeSpec(index % 3, f"hidden-{split}") for index in range(count)]


def test_many_episodes_of_three_tasks_give_no_interval(tmp_path):
    body = """session("finish", submit("__import__('random').random()", "0:12")["submission_id"])"""
    stored, _ = play(tmp_path, body, ThreeTasks(), assessment=AssessmentConfig(episodes=12))
    trial = stored.assessment

    assert (len(set(trial.episode_scores)), trial.interval) == (12, None)
    assert "5 tasks" in why_no_interval(trial.episode_scores, tasks=trial.episode_tasks)
    [section] = read_report(stored.path).sections
    assert [(group.tasks, group.interval) for group in section.groups] == [(3, None)] * 2
