"""An OpenAI Agents SDK agent that loads a skill, whose grant then lets a command through. It needs no API key."""

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

import skillrack
from skillrack.openai_agents import with_skills

SHIP = "---\ndescription: Make a release.\nallowed-tools: Bash(make release)\n---\nRun make release."


@function_tool
def shell(command: str) -> str:
    """Runs a command."""
    print("Would run:", command)
    return "ok"


moves = [
    [function_call("Skill", {"skill": "ship"}, call_id="1")],
    [function_call("shell", {"command": "make release"}, call_id="2")],
    [assistant_message("Shipped.")],
]

set_tracing_disabled(True)
app = skillrack.Mount.skills("app", [skillrack.HostSkill("ship", SHIP)])
with skillrack.Rack.open(standard_sources=False, sources=[app], allow=["Skill(ship)"]) as rack:
    agent = Agent[None]("releaser", model=ScriptedModel(moves), tools=[shell])
    agent = with_skills(agent, rack, tool_mappings=[skillrack.ToolMapping("shell", "Bash")])
    print(Runner.run_sync(agent, "Release it.").final_output)
