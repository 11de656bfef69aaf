from types import SimpleNamespace

import pytest
from openai import AsyncOpenAI

from inkset.testing import ScriptedModel
from tests.agents.frameworks.builders import BUILDERS


@pytest.fixture(params=list(BUILDERS))
def framework(request):
    return request.param


@pytest.fixture
def strict():
    return True


@pytest.fixture
async def rig(framework, strict):
    """`rig.model` is the provider, and `rig.agent(…)` builds an agent on it."""
    with ScriptedModel(strict=strict) as model:
        async with AsyncOpenAI(base_url=model.url, api_key="none", max_retries=0) as sdk:
            build = BUILDERS[framework]
            yield SimpleNamespace(model=model, agent=lambda **options: build(sdk, **options))
