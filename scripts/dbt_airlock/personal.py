"""Which values may be written into a project's files, and so into git.

Nothing tells a person's name from any other word, so values stay out unless there is a reason to think them codes.
"""

import re
from collections.abc import Sequence

OF_CODES = re.compile(
    "status|state|stage|phase|step|type|kind|category|class|group|segment|tier|plan|level|grade|priority|severity|"
    "channel|medium|method|mode|platform|device|currency|unit|size|colou?r|country|region|language|locale|"
    "result|outcome|flag|direction|side|department|warehouse"
)
OF_PEOPLE = re.compile(
    "(first|last|sur|nick|user|full)?name|initials|e?mail|address|street|phone|mobile|zip|postcode|postal|login|"
    "password|token|secret|iban|ssn|ip|by|user|customer|client|patient|employee|owner|agent|author|manager|contact|"
    "person|staff|rep|assignee|handler|operator|driver|seller|buyer|reviewer|approver|doctor|nurse|teacher|student"
)
SHORT_CODE = re.compile(r"[A-Z][A-Z0-9]?[0-9]?|[0-9]{1,3}|(?i:yes|no|true|false|ok)")
PLAIN_WORDS = re.compile(r"[^\W\d][\w&/ -]{0,29}")
NAME_OR_NUMBER = re.compile(r"[A-Z]\w*[ -][A-Z][a-z]|\d{4}")


def may_be_written(column: str, values: Sequence[str]) -> bool:
    words = re.findall("[a-z]+", column.lower())
    if any(map(OF_PEOPLE.fullmatch, words)):
        return False
    if words and OF_CODES.fullmatch(words[-1]):
        return all(PLAIN_WORDS.fullmatch(value) and not NAME_OR_NUMBER.search(value) for value in values)
    return all(map(SHORT_CODE.fullmatch, values))
