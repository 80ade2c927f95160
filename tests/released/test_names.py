"""Every name that the released docs, templates or EvoPolicyGym 0.3 show is still where they say."""

import importlib

import pytest

OF_0_3 = {
    "evopolicygym": """Benchmark EvaluationConfig EvaluationResult Program RunResult __version__
        evaluate""",
    "evopolicygym.agents": "AgentInvocation AgentTask Codex",
    "evopolicygym.agents.codex": "resolve_executable",
    "evopolicygym.artifacts": """ARTIFACT_MAX_BYTES Artifact FEEDBACK_MAX_ARTIFACTS
        FEEDBACK_MAX_ARTIFACT_BYTES""",
    "evopolicygym.authoring": """Artifact ArtifactRetention Benchmark BenchmarkFixture BenchmarkSpec
        ConformanceIssue ConformanceReport Environment EpisodeRecord EpisodeSpec Feedback
        InvalidAction ScoreDirection Step Transition check_benchmark""",
    "evopolicygym.benchmark": "Benchmark BenchmarkSpec",
    "evopolicygym.errors": """AgentRunError AgentSkillError BenchmarkError EvaluationError
        EvoPolicyGymError ProgramChangedError ProgramError ProgramLimitError ProgramSourceError""",
    "evopolicygym.evaluation": "EvaluationConfig EvaluationResult evaluate",
    "evopolicygym.execution": "ProcessExecution",
    "evopolicygym.policy": """POLICY_ABI_VERSION Policy PolicyContext PolicyScalar PolicyValue
        TensorValue copy_policy_value""",
    "evopolicygym.program": "Program ProgramLimits",
    "evopolicygym.results": """AssessmentResult EpisodeSummary EvaluationResult Feedback RunResult
        SubmissionResult ValidationCandidateResult ValidationResult""",
    "evopolicygym.run": "AssessmentConfig ConsoleProgress RunConfig ValidationConfig run",
    "evopolicygym.skills": "AgentSkill AgentSkillLimits",
}
OF_THE_DOCS = {
    "codegen": "SchemaError compile_space generate",
    "codegen.runtime": "ABSENT Absent Json ValidationError register_hooks unstructure",
    "evopolicygym.agents": "ClaudeCode Command KimiCode Qoder",
    "evopolicygym.agents.tuner": "TUNER",
    "evopolicygym.authoring": """Outcome Schema TraceLimits episode_seed narrow summarize
        trace_artifact""",
    "evopolicygym.authoring.gymnasium": """BenchmarkEnv DerivedEnvironment GymnasiumEnvironment
        UnsupportedSpaceError""",
    "evopolicygym.authoring.sampling": "Sampler SamplingError",
    "evopolicygym.authoring.testing": "assert_conforms",
    "evopolicygym.catalog": "baseline_program load_benchmark",
    "evopolicygym.comparison": "Difference compare paired_differences",
    "evopolicygym.errors": "EvaluationInterrupted",
    "evopolicygym.evaluation": "Evaluator plan_episodes",
    "evopolicygym.execution": "RayExecution",
    "evopolicygym.report": "read_report write_report",
    "evopolicygym.run": "StoredRun assess read_run resume start",
    "evopolicygym.scaffold": "new_benchmark",
    "evopolicygym.trajectory": """Difference Recorder Sample Store Trajectory Transition
        assess_agentic_update attach_rewards compute_action_returns compute_batch_returns
        environment_version export_trajectories from_record measure_stage read_summaries
        read_trajectories recommend_agentic_stage replay rollout rollout_actions seal to_record""",
}


@pytest.mark.parametrize("module", sorted({*OF_0_3, *OF_THE_DOCS}))
def test_the_names_can_be_imported(module):
    found = importlib.import_module(module)
    names = f"{OF_0_3.get(module, '')} {OF_THE_DOCS.get(module, '')}".split()
    assert [name for name in names if not hasattr(found, name)] == []
