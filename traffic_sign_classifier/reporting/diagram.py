"""A diagram of a run's network."""

from itertools import combinations, pairwise

from ..runs import Run
from .style import BLUE, GREEN, GREY, ORANGE, Picture, styled


@styled
def network(run: Run) -> Picture:
    shape = run.architecture
    size = shape.trimmed_size
    stages = [("image", size, 3, GREY)]
    size = -(-size // (shape.stem_stride * (2 if shape.stem_pool else 1)))
    channels = shape.stem_channels
    blocks = []
    for number, layers in enumerate(shape.blocks):
        if number:
            size, channels = -(-size // 2), int(channels * shape.compression)
        blocks.append(range(len(stages), len(stages) + layers + 2))
        stages.append(("transition" if number else "stem", size, channels, ORANGE))
        stages += [("layer", size, shape.growth, BLUE)] * layers
        channels += layers * shape.growth
    if shape.head_channels:
        stages.append(("1×1", size, channels := shape.head_channels, ORANGE))
    stages += [(shape.pooling, 1, channels, GREEN), ("classes", 1, len(run.classes), GREEN)]

    figure = Picture(figsize=(11, 2.7))
    axes = figure.subplots()
    for x, (name, size, channels, colour) in enumerate(stages):
        axes.bar(x, 1, width=0.86, color=colour)
        axes.text(
            x,
            0.5,
            f"{name}\n\n{size}×{size}\n×{channels}",
            ha="center",
            va="center",
            color="white",
            fontsize=8,
        )
    links = [(0, 1), *pairwise(range(blocks[-1][-1], len(stages)))]
    for start, end in links + [pair for block in blocks for pair in combinations(block, 2)]:
        arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.45", "color": "#444444"}
        axes.annotate("", (end - 0.2, 1), (start + 0.2, 1), arrowprops=arrow)
    for number, block in enumerate(blocks, start=1):
        axes.text((block[1] + block[-2]) / 2, -0.18, f"dense block {number}", ha="center")
    axes.set(ylim=(-0.25, 1.75), title="Each layer reads all that came before it in its block")
    axes.axis("off")
    return figure
