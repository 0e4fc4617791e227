"""Which batches a rule judges, and which a fault changes. A catch is only possible in a batch that is both."""

from collections.abc import Sequence

from dbt_airlock.evidence.faults import Fault
from dbt_airlock.evidence.lab import BATCH, Lab, Saved
from dbt_airlock.project.build import Rule


def judged_batches(lab: Lab, rule: Rule, batches: Sequence[str]) -> frozenset[str]:
    """Of these batches, with the tables as they now stand. A rule that does not work by batch judges all or none."""
    subject = lab.build.nodes[rule.subject]
    if rule.is_measured and rule.measuring:
        looks = f"select _batch, outcome <> 'not_judged' from ({rule.measuring}\n)"
    elif rule.where and subject.exists and "_batch" in lab.types_of(f"from {subject.relation}"):
        looks = f"select cast(_batch as varchar), ({rule.where}\n) is true from {subject.relation}"
    else:
        return frozenset(batches)
    found = lab.rows(f"select distinct * from ({looks})")
    judged = {batch for batch, is_judged in found if is_judged}
    works_by_batch = None not in judged and not {batch for batch, _ in found}.isdisjoint(batches)
    if works_by_batch:
        return frozenset(judged.intersection(batches))
    return frozenset(batches if judged else ())


def changed_batches(lab: Lab, fault: Fault, saved: Saved) -> frozenset[str]:
    """A fault may find nothing to change in a batch, such as one without the value that it renames."""
    differences = lab.rows(f"""
        with faulty as ({fault.query(saved)}\n)
        select {BATCH} from (from faulty except all from {saved.table})
        union
        select {BATCH} from (from {saved.table} except all from faulty)""")
    return frozenset(batch for (batch,) in differences)
