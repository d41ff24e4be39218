"""A picture as SVG, in which every mark is an element and all text stays text."""

import base64
import struct
import zlib
from collections.abc import Iterator
from html import escape

import numpy as np

from baitprey.model import Floats, Labels
from baitprey.pictures.canvas import DASHES, Look, Panel, Picture

# Each marker as a star: its tips, the angle of one, and how far out tips and notches lie.
_STARS = {
    **{"s": (4, 45, 0.71, 0.5), "D": (4, 0, 0.71, 0.5), "^": (3, 90, 0.62, 0.31)},
    **{"v": (3, 30, 0.62, 0.31), "P": (4, 0, 0.65, 0.25), "X": (4, 45, 0.7, 0.25)},
    "*": (5, 90, 0.65, 0.27),
}
_ANCHORS = {0: "start", 0.5: "middle", 1: "end"}


def to_svg(picture: Picture) -> str:
    (left, top), (right, bottom) = picture.bounds.round()
    width, height = right - left, bottom - top
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}pt" height="{height}pt" viewBox="{left} {top} {width} {height}" '
        "font-family=\"Arial, 'Liberation Sans', sans-serif\" "
        f'style="--width:{width}">'
        f'<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="white"/>'
        f"{''.join(part for layer in picture.layers for part in _elements(layer))}</svg>"
    )


def _elements(panel: Panel) -> Iterator[str]:
    if panel.pixels is not None:
        yield (
            f'<image x="{panel.left:g}" y="{panel.top:g}" width="{panel.width:g}" '
            f'height="{panel.height:g}" preserveAspectRatio="none" '
            'style="image-rendering:pixelated" '
            f'xlink:href="data:image/png;base64,{base64.b64encode(_png(panel.pixels)).decode()}"/>'
        )
    for points, look, _ in panel.marks:
        if look.shape in DASHES:
            dashes = " ".join(f"{look.size * part:g}" for part in DASHES[look.shape]) or "none"
            yield (
                f'<path d="{"".join(map(_path, panel.place(points).tolist()))}" fill="none" '
                f'stroke="{look.colour}" stroke-width="{look.size:g}" opacity="{look.alpha}" '
                f'stroke-dasharray="{dashes}"/>'
            )
        else:
            shapes = "".join(_shapes(panel.place(points), look))
            yield f'<g stroke-width="{look.rim_width}" fill-opacity="{look.alpha}">{shapes}</g>'
    for x, y, text, before, is_upright, size, is_bold, colour in panel.texts:
        more = f' transform="rotate(-90 {x:.1f} {y:.1f})"' * is_upright
        more += ' font-weight="bold"' * is_bold
        yield (
            f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size:g}" fill="{colour}" '
            f'text-anchor="{_ANCHORS[before]}"{more}>{escape(text)}</text>'
        ) * bool(text)


def _shapes(places: Floats, look: Look) -> Iterator[str]:
    own = (np.broadcast_to(one, len(places)).tolist() for one in (look.colour, look.size, look.rim))
    if look.shape in _STARS:
        tips, angle, *reaches = _STARS[look.shape]
        angles = np.radians(angle + np.arange(2 * tips) * 180 / tips)
        corners = np.tile(reaches, tips) * [np.cos(angles), -np.sin(angles)]
        places = places[:, None] + look.size * corners.T
    for at, fill, size, rim in zip(places.tolist(), *own, strict=True):
        paint = f'fill="{fill}" stroke="{rim}"/>'
        if look.shape == "o":
            yield f'<circle cx="{at[0]:.1f}" cy="{at[1]:.1f}" r="{size / 2:.2f}" {paint}'
        else:
            yield f'<path d="{_path(at)}z" {paint}'


def _path(points: list[list[float]]) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _png(pixels: Labels) -> bytes:
    """With a palette, after RFC 2083. A cell has many pixels, as some editors blur each one."""
    side = np.clip(1000 // max(pixels.codes.shape), 1, 16)
    codes = pixels.codes.astype(np.uint8).repeat(side, axis=0).repeat(side, axis=1)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", *codes.shape[::-1], 8, 3, 0, 0, 0),
        b"PLTE" + bytes.fromhex("".join(pixels.names).replace("#", "")),
        b"IDAT" + zlib.compress(np.pad(codes, ((0, 0), (1, 0))).tobytes(), 1),
        b"IEND",
    )
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
