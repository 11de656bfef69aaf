"""The apps that benchmarks serve, other than the plain assistant."""

import os

from bench.peers import framework_agents
from inkset import App, Assistant
from tests.support.counted_app import census


class _Counted(Assistant):
    def __call__(self, request):
        return self._census() if request.text == "census" else super().__call__(request)

    async def _census(self):
        yield census()


async def note(text: str) -> int:
    return len(text)


def _agent(name):
    match name:
        case "maf":
            from inkset.agents.frameworks.maf import MafAgent

            new_agent = framework_agents.maf_agent()
            return MafAgent(lambda request: new_agent())
        case "pydantic_ai":
            from inkset.agents.frameworks.pydantic_ai import PydanticAgent

            return PydanticAgent(framework_agents.pydantic_agent())
        case "langgraph":
            from inkset.agents.frameworks.langgraph import LangGraphAgent

            return LangGraphAgent(framework_agents.langgraph_graph())
        case "noting":
            return Assistant("openai:scripted", tools=[note])
        case "counted":
            return _Counted("openai:scripted")


app = App(_agent(os.environ["BENCH_AGENT"]))
