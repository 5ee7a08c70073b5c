"""The any-resolution tiling that the LLaVA families share."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tiling:
    """The canvases that a model may lay an image on, and how its encoder divides them."""

    #: Pixels and patches along a tile's side.
    tile: int
    patches: int
    #: Each canvas as (rows, columns) of tiles. The order breaks ties.
    grids: tuple[tuple[int, int], ...]

    def best_grid(self, height: int, width: int) -> tuple[int, int]:
        """The first of the smallest canvases that keep the most of the image's pixels."""

        def merit(grid: tuple[int, int]) -> tuple[int, int]:
            rows, columns = grid
            # In float64 on purpose: the publisher's rounding decides which tiles the encoder gets.
            scale = min(rows * self.tile / height, columns * self.tile / width)
            kept = min(int(height * scale) * int(width * scale), height * width)
            return kept, -rows * columns

        return max(self.grids, key=merit)

    def unpadded(self, height: int, width: int) -> tuple[int, int]:
        """The rows and columns of patches left when the canvas's padding is cut from both sides."""
        rows, columns = (tiles * self.patches for tiles in self.best_grid(height, width))
        if width * rows > height * columns:
            return rows - (rows - height * columns // width) // 2 * 2, columns
        return rows, columns - (columns - width * rows // height) // 2 * 2

    def tokens(self, rows: int, columns: int) -> int:
        """The base tile, and then each row of patches with its end marker."""
        return self.patches**2 + rows * (columns + 1)
