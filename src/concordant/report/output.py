"""Files that are written whole or not at all, and never over the input."""

import io
import os
import secrets
import shutil
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from concordant.inputs.errors import InputError

IMAGE_FORMATS = ("png", "svg", "pdf")


def check_target(path: Path, sources: Iterable[Path]) -> None:
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise InputError(
            "{path} is the input, which would be lost. Choose another name.", path=repr(str(path))
        )
    if path.exists() and not path.is_file():
        raise InputError("{path} is not a regular file. Choose another name.", path=repr(str(path)))
    if not path.resolve().parent.is_dir():
        raise InputError("The folder for {path} does not exist.", path=repr(str(path)))


def write_whole(path: Path, content: bytes, sources: Iterable[Path]) -> None:
    check_target(path, sources)
    target = path.resolve()
    draft = target.with_name(f".concordant-{secrets.token_hex(8)}")
    try:
        try:
            draft.touch()
            if target.exists():  # a private file must stay private
                shutil.copymode(target, draft)
            draft.write_bytes(content)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            "{path} cannot be written: {strerror}.", path=repr(str(path)), strerror=error.strerror
        ) from None


def image_format(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in IMAGE_FORMATS:
        raise InputError(
            "A plot's name must end in .png, .svg or .pdf, unlike {path}.", path=repr(str(path))
        )
    return kind


def render(draw: Callable[[Any], Any], size: tuple[float, float], kind: str) -> bytes:
    """A figure's bytes, made without pyplot and so without a display."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, image = Figure(size, layout="constrained"), io.BytesIO()
    draw(figure.subplots())
    # Text stays text, which journals ask for and which lets a browser show any script.
    with (
        rc_context({"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "concordant"}),
        warnings.catch_warnings(),
    ):
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        undated = {"Date": None} if kind == "svg" else None
        figure.savefig(image, format=kind, dpi=300, bbox_inches="tight", metadata=undated)
    return image.getvalue()
