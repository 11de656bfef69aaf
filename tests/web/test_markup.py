"""What an app's views are written with, and how they are registered."""

from datetime import time
from decimal import Decimal
from pathlib import PurePosixPath

import pytest

from inkset import Page, html


def test_any_value_meets_its_format_and_is_then_escaped():
    drawn = html("{:.2f} {:<%H} {} {!s}", Decimal(3), time(5), *[PurePosixPath("<a>")] * 2)
    assert drawn == "3.00 &lt;05 &lt;a&gt; &lt;a&gt;"
    assert "<" not in html("{0!r} {0!a} {1}", {"<": 1}, [{"<"}])


async def never_awaited(data, audience):
    pass


@pytest.mark.parametrize("option", ["views", "components", "listeners"])
@pytest.mark.parametrize("wrong", [never_awaited, "<p>text</p>"])
def test_what_the_page_cannot_call_is_refused_by_name(option, wrong):
    with pytest.raises(TypeError, match="plain function for 'acme:x'"):
        Page(**{option: {"acme:x": wrong}})
