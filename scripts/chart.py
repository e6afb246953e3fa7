"""Draws timings as an SVG bar chart, with a panel and a scale for each piece of work."""

from html import escape

WIDTH, LABELS, BARS, ROW = 720, 130, 440, 22
STYLE = """text { font: 13px sans-serif; fill: #24292f } .title { font-weight: bold }
.note { fill: #57606a } .peer { fill: #afb8c1 } .vici { fill: #0969da }"""

# A title, and each contender's name and seconds. vici comes first.
Panel = tuple[str, list[tuple[str, float]]]


def draw(panels: list[Panel], note: str) -> str:
    shapes, y = [], 8
    for title, bars in panels:
        y += ROW
        shapes.append(f'<text class="title" x="16" y="{y}">{escape(title)}</text>')
        longest, own = max(seconds for _, seconds in bars), bars[0][1]
        for index, (name, seconds) in enumerate(bars):
            y += ROW
            length = max(2.0, BARS * seconds / longest)
            figure = f"{seconds * 1000:.0f} ms" + (f" ({seconds / own:.1f}×)" if index else "")
            box = f'x="{LABELS}" y="{y - 13}" width="{length:.1f}" height="16"'
            shapes += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect class="{"peer" if index else "vici"}" {box} rx="2"/>',
                f'<text x="{LABELS + length + 8:.1f}" y="{y}">{figure}</text>',
            ]
        y += 10
    y += ROW
    shapes.append(f'<text class="note" x="16" y="{y}">{escape(note)}</text>')
    size = f'width="{WIDTH}" height="{y + 14}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + 14}">'
    ground = f'<rect {size} rx="6" fill="#fff"/>'
    return "\n".join([head, f"<style>{STYLE}</style>", ground, *shapes, "</svg>\n"])
