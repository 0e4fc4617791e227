"""Columns that have one name in some of a draft's files, and another in the rest."""

import itertools
from collections.abc import Sequence

from dbt_airlock.read.renames import Rename, find_renames, same_places
from dbt_airlock.read.survey import Source, Survey


def renames_between(sources: Sequence[Source], surveys: Sequence[Survey]) -> dict[int, tuple[int, Rename]]:
    """For each column that is an earlier one under a new name: that one's number, and the evidence."""
    found: dict[int, tuple[int, Rename]] = {}
    files_of = {survey.position: set[int]() for survey in surveys}
    for index, source in enumerate(sources):
        for number in source.numbering.values():
            files_of[number].add(index)
    for index, (before, after) in enumerate(itertools.pairwise(sources), start=1):
        was, now = ({number: position for position, number in side.numbering.items()} for side in (before, after))
        gone = [surveys[number] for number in was if number not in now]
        new = [surveys[number] for number in now if min(files_of[number]) == index]
        places = same_places(len(was), len(now), {was[number]: now[number] for number in was if number in now})
        neighbours = {(before.numbering[old], after.numbering[new]) for old, new in places}
        for rename in find_renames(gone, new, neighbours):
            old, new_number = rename.old.position, rename.new.position
            first = found[old][0] if old in found else old
            if not files_of[first] & files_of[new_number]:
                found[new_number] = first, rename
                files_of[first] |= files_of[new_number]
    return found
