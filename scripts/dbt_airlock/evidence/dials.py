"""A rule's declared dial, on the scale on which limits are chosen: a higher score is more unusual."""

import math
from dataclasses import dataclass

from dbt_airlock import sql
from dbt_airlock.errors import AirlockError
from dbt_airlock.run.declaration import Dial
from dbt_airlock.run.plan import Rule


@dataclass(frozen=True)
class Turned:
    rule: Rule

    @property
    def dial(self) -> Dial:
        if self.rule.declared.dial is None:
            raise AirlockError(f"{self.rule.name} declares no dial")
        return self.rule.declared.dial

    @property
    def sign(self) -> int:
        looser = self.rule.declared.looser.get(self.dial.argument)
        if looser not in ("higher", "lower"):
            raise AirlockError(f"{self.rule.name} must declare whether {self.dial.argument} is looser higher or lower.")
        return 1 if looser == "higher" else -1

    @property
    def score(self) -> str:
        """SQL on a measurement. A column with a limit of its own fires, or does not, wherever the dial stands."""
        fails = "case when outcome = 'fail' then 'inf'::double end"
        own = sql.literals(["", *map(str.lower, self.dial.fixed_columns)])
        turned = f"coalesce({self.sign} * ({self.dial.score}), {fails})"
        return f"case when lower(column_name) in ({own}) then {fails} else {turned} end"

    @property
    def floor(self) -> float:
        """No tighter limit is proposed."""
        tightest = self.dial.tightest
        return -math.inf if tightest is None else self.sign * float(tightest)

    @property
    def ceiling(self) -> float:
        """No looser limit is proposed, so a batch beyond it fires whatever the choice."""
        return math.inf if self.dial.loosest is None else self.sign * self.dial.loosest

    def setting(self, limit: float) -> dict[str, float]:
        if not math.isfinite(limit):
            return {}
        limit = min(limit, self.ceiling)
        return {self.dial.argument: self.sign * (math.ceil(limit) if self.dial.whole else float(limit))}
