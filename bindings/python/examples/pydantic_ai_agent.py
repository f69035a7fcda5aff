"""A Pydantic AI agent that loads a skill, whose grant then lets a command through. It needs no API key."""

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import skillrack
from skillrack.pydantic_ai import SkillsCapability

SHIP = "---\ndescription: Make a release.\nallowed-tools: Bash(make release)\n---\nRun make release."


def shell(command: str) -> str:
    """Runs a command."""
    print("Would run:", command)
    return "ok"


moves = [
    ModelResponse([ToolCallPart("Skill", {"skill": "ship"})]),
    ModelResponse([ToolCallPart("shell", {"command": "make release"})]),
    ModelResponse([TextPart("Shipped.")]),
]

app = skillrack.Mount.skills("app", [skillrack.HostSkill("ship", SHIP)])
with skillrack.Rack.open(standard_sources=False, sources=[app], allow=["Skill(ship)"]) as rack:
    skills = SkillsCapability(rack, tool_mappings=[skillrack.ToolMapping("shell", "Bash")])
    agent = Agent(FunctionModel(lambda *_: moves.pop(0)), tools=[shell], capabilities=[skills])
    print(agent.run_sync("Release it.").output)
