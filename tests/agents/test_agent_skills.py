import pickle

import pytest

from evopolicygym.errors import AgentSkillError
from evopolicygym.skills import AgentSkill, AgentSkillLimits

TEXT = b"---\nname: tiny-skill\n---\nHello.\n"


def capture(tmp_path, content=TEXT, name="tiny-skill", **options):
    (tmp_path / name).mkdir()
    (tmp_path / name / "SKILL.md").write_bytes(content)
    return AgentSkill.from_directory(tmp_path / name, **options)


def test_the_digest_is_that_of_0_3_and_covers_the_executable_bit(tmp_path):
    skill = capture(tmp_path)
    assert skill.digest == "sha256:ae0064903eb6bd23e65426e38adefed719c2f6b62b047319f784412a59ee195b"
    assert (skill.name, skill.files, skill.total_bytes) == ("tiny-skill", ("SKILL.md",), len(TEXT))
    assert pickle.loads(pickle.dumps(skill)) == skill

    (tmp_path / "tiny-skill/SKILL.md").chmod(0o755)
    executable = AgentSkill.from_directory(tmp_path / "tiny-skill")
    assert executable != skill
    (tmp_path / "copy").mkdir()
    executable.write_to(tmp_path / "copy/tiny-skill")
    assert AgentSkill.from_directory(tmp_path / "copy/tiny-skill") == executable


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"),
        b"---\ndescription: x\nname: 'tiny-skill'  # mine\nmetadata:\n  name: other\n---",
        b'--- \nname:   "tiny-skill"\n---\nname: in the body\n',
    ],
)
def test_front_matter_as_people_write_it(tmp_path, content):
    assert capture(tmp_path, content).read_bytes("SKILL.md") == content


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"content": b"Hello."}, "must open with front matter"),
        ({"content": b"---\nname: tiny-skill\n"}, "must open with front matter"),
        ({"content": b"---\nname: other\n---\n"}, "it has `name: other`"),
        ({"content": b"---\nname: tiny-skill\nname: tiny-skill\n---\n"}, "the one line"),
        ({"content": TEXT + b"\xff"}, "not UTF-8"),
        ({"name": "Tiny_Skill"}, "lowercase"),
        ({"name": "a" * 65}, "64 characters"),
        ({"limits": AgentSkillLimits(max_instructions_bytes=5)}, "it may have 5"),
    ],
)
def test_a_bad_skill_is_refused_with_the_cause(tmp_path, arguments, words):
    with pytest.raises(AgentSkillError, match=words):
        capture(tmp_path, **arguments)
