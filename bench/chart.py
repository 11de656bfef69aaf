"""Draws the chart of docs/performance.md from that page's own table."""

import re

from bench.environments import ROOT

ROW = re.compile(r"`/discussion/flux` \| ([\d.]+) µs \| (.+?) \| ([\d.]+) µs")
LEFT, LONGEST, STEP = 230, 400, 30


def chart(page: str) -> str:
    rows = ROW.findall(page)
    bars = {"Inkset, storing everything": float(rows[0][0])}
    bars |= {name.replace("`", ""): float(theirs) for _, name, theirs in rows}
    shapes = ['<text x="16" y="26" font-weight="600">Server CPU for each delta, 100 streams</text>']
    for number, (name, cost) in enumerate(sorted(bars.items(), key=lambda bar: bar[1])):
        top, width = 44 + number * STEP, round(LONGEST * cost / max(bars.values()))
        colour = "#4650d0" if name.startswith("Inkset") else "#b9bcc6"
        shapes += [
            f'<text x="{LEFT - 10}" y="{top + 15}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT}" y="{top}" width="{width}" height="20" rx="3" fill="{colour}"/>',
            f'<text x="{LEFT + width + 8}" y="{top + 15}">{cost:.0f} µs</text>',
        ]
    size = f'width="{LEFT + LONGEST + 70}" height="{52 + len(bars) * STEP}"'
    font = 'font-family="system-ui, sans-serif" font-size="14" fill="#202127"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([start, f'<rect {size} rx="8" fill="#fcfcfa"/>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    docs = ROOT / "docs"
    (docs / "images" / "cpu.svg").write_text(chart((docs / "performance.md").read_text()))
