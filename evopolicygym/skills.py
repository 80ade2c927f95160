"""A Skill: an immutable snapshot of a folder of instructions that an agent is given."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from evopolicygym._base.file_tree import Errors, File, capture
from evopolicygym._base.hashing import Hasher
from evopolicygym._base.snapshot import Snapshot
from evopolicygym._records import AgentSkillLimits
from evopolicygym.errors import AgentSkillError

__all__ = ["AgentSkill", "AgentSkillLimits"]

_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_NAME_LINE = re.compile(r"^name[ \t]*:(.*?)(?:[ \t]#.*)?$", re.MULTILINE)
_ERRORS = Errors(AgentSkillError, AgentSkillError, AgentSkillError)


class AgentSkill(Snapshot):
    """The files of a Skill, identified by their digest. Made by `AgentSkill.from_directory`."""

    __slots__ = ("_name",)
    _name: str

    @classmethod
    def from_directory(
        cls, path: str | os.PathLike[str], *, limits: AgentSkillLimits | None = None
    ) -> AgentSkill:
        """Capture a directory whose `SKILL.md` opens with front matter that has its name.

        The rules are a Program's, but the executable bit is kept. Raises AgentSkillError.
        """
        if limits is not None and type(limits) is not AgentSkillLimits:
            raise TypeError(f"limits must be AgentSkillLimits, not {type(limits).__name__}")
        limits = limits or AgentSkillLimits()
        name = os.path.basename(os.path.abspath(path))
        try:
            files = capture(path, limits, _ERRORS)
            _check(name, files, limits)
        except AgentSkillError as error:
            raise AgentSkillError(f"the Skill {os.fspath(path)}: {error}") from None
        return _assemble(name, files)

    @property
    def name(self) -> str:
        """The name that the Skill goes by."""
        return self._name

    def __repr__(self) -> str:
        return f"AgentSkill(name={self._name!r}, digest={self._digest!r})"

    def __reduce__(self) -> tuple[object, ...]:
        files = {n: File(self.read_bytes(n), each.executable) for n, each in self._files.items()}
        return _assemble, (self._name, files)


def _check(name: str, files: Mapping[str, File], limits: AgentSkillLimits) -> None:
    if not _NAME.fullmatch(name):
        raise AgentSkillError(
            "its folder's name must be lowercase letters and digits, in groups joined by hyphens, "
            "and 64 characters at most"
        )
    if "SKILL.md" not in files:
        raise AgentSkillError("it has no SKILL.md")
    content = bytes(files["SKILL.md"].content)
    if len(content) > limits.max_instructions_bytes:
        raise AgentSkillError(
            f"SKILL.md has {len(content):,} bytes; it may have {limits.max_instructions_bytes:,}"
        )
    try:
        text = "\n".join(content.decode("utf-8-sig").splitlines())
    except UnicodeDecodeError as error:
        raise AgentSkillError(f"SKILL.md is not UTF-8 (at byte {error.start})") from None
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        raise AgentSkillError("SKILL.md must open with front matter between two `---` lines")
    given = [value.strip() for value in _NAME_LINE.findall(front_matter[1])]
    if given not in ([name], [f'"{name}"'], [f"'{name}'"]):
        raise AgentSkillError(
            f"the front matter of SKILL.md must have the one line `name: {name}`; "
            f"it has {', '.join(f'`name: {value}`' for value in given) or 'no name'}"
        )


def _assemble(name: str, files: Mapping[str, File]) -> AgentSkill:
    hasher = Hasher("agent-skill").sized(name).number(len(files))
    for path, file in files.items():
        hasher.sized(path).raw(bytes([file.executable])).sized(bytes(file.content))
    return AgentSkill._of(name=name, files=files, digest=hasher.digest())
