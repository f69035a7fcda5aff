"""A LangChain agent that loads a skill, whose grant then lets a command through. It needs no API key."""

from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

import skillrack
from skillrack.langchain import SkillsMiddleware

SHIP = "---\ndescription: Make a release.\nallowed-tools: Bash(make release)\n---\nRun make release."


def shell(command: str) -> str:
    """Runs a command."""
    print("Would run:", command)
    return "ok"


class FakeModel(GenericFakeChatModel):
    def bind_tools(self, *args: Any, **options: Any) -> "FakeModel":
        return self


moves = [
    AIMessage("", tool_calls=[{"id": "1", "name": "Skill", "args": {"skill": "ship"}}]),
    AIMessage("", tool_calls=[{"id": "2", "name": "shell", "args": {"command": "make release"}}]),
    AIMessage("Shipped."),
]

app = skillrack.Mount.skills("app", [skillrack.HostSkill("ship", SHIP)])
with skillrack.Rack.open(standard_sources=False, sources=[app], allow=["Skill(ship)"]) as rack:
    skills = SkillsMiddleware(rack, tool_mappings=[skillrack.ToolMapping("shell", "Bash")])
    agent = create_agent(FakeModel(messages=iter(moves)), [shell], middleware=[skills])
    print(agent.invoke({"messages": [{"role": "user", "content": "Release it."}]})["messages"][-1].text)
