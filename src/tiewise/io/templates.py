"""Names of columns that hold a wave, given as templates such as `smoked{wave}` or `friend{n}_w{wave}`."""

import re
from collections.abc import Sequence

from tiewise.errors import DataError, listing
from tiewise.network.names import WAVE, as_text

PLACE = "{n}"
"""In a template of nominations, the number of the nomination. Without it, that number comes last."""
_WAVE_WITH_PREFIX = re.compile(
    r"(?:(?<![^\W\d_])(?i:wave|time|[wt])|(?<=[a-z])(?:Wave|Time|[WT]))?[ _.]?\{wave\}"
)


def title_of(template: str) -> str:
    """`smoked` for `smoked{wave}`, `smoked_w{wave}` and `T{wave}_smoked`."""
    pieces = _WAVE_WITH_PREFIX.split(template.replace(PLACE, ""))
    return "_".join(filter(None, (piece.strip(" _.-") for piece in pieces))) or template.replace(WAVE, "")


def check_template(template: str, option: str) -> None:
    rest = template.replace(WAVE, "", 1)
    rest = rest.replace(PLACE, "", 1) if option == "nominations" else rest
    if WAVE not in template or "{" in rest or not rest:
        raise DataError(
            f"{option} has {template!r}. Write the columns' name with {WAVE} once in place of the wave, "
            f'as in {option}="{"friend" if option == "nominations" else "smoked"}{WAVE}".'
        )


def _pattern(template: str, wave: str, numbered: bool) -> re.Pattern[str]:
    text = re.escape(template).replace(re.escape(WAVE), f"({wave})").replace(re.escape(PLACE), r"\d+")
    last = r"(?:[\W_]*\d+)?" if numbered and PLACE not in template else ""
    return re.compile(text + last, re.IGNORECASE)


def columns_like(header: Sequence[str], template: str, numbered: bool) -> list[int]:
    """The columns that fit with any number as the wave. `numbered`: a wave has several, as of nominations."""
    pattern = _pattern(template, r"\d+", numbered)
    return [k for k, name in enumerate(header) if pattern.fullmatch(name)]


def columns_by_wave(
    header: Sequence[str], template: str, waves: Sequence[int | str], numbered: bool
) -> dict[int, list[int]]:
    """By the position of a wave, the columns that fit the template at it."""
    found: dict[int, list[int]] = {}
    taken: dict[int, int] = {}
    for at, wave in enumerate(map(as_text, waves)):
        pattern = _pattern(
            template, ("0*" if wave.isdecimal() and not numbered else "") + re.escape(wave), numbered
        )
        for k, name in enumerate(header):
            if pattern.fullmatch(name):
                if (other := taken.setdefault(k, at)) != at:
                    raise DataError(
                        f"The column {name!r} could belong to the waves {listing([waves[other], wave])}. If "
                        f'a mark follows the wave, write it, as in "{template}_{PLACE}"; if not, add one to '
                        "the names."
                    )
                found.setdefault(at, []).append(k)
    return found


def waves_named(header: Sequence[str], template: str) -> list[str] | None:
    """The waves of a template's nominations, or None if a name such as `friend11` can be read in two ways."""
    shortest, longest = (_pattern(template, wave, numbered=True) for wave in (r"\d+?", r"\d+"))
    waves = []
    for name in header:
        if (one := shortest.fullmatch(name)) and (other := longest.fullmatch(name)):
            # `w10_3` has the wave 10 alone: a nomination has one number.
            if one[1] != other[1] or (PLACE + WAVE in template):
                return None
            waves.append(one[1])
    return sorted(set(waves), key=int)
