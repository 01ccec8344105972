"""Write answers into a saved Spec's data, as lines of rationales and as verdicts like a review's."""

from collections.abc import Iterator
from functools import cached_property

from unwind_analysis.catalog import Catalog
from unwind_analysis.context.disputes import Outcome
from unwind_analysis.context.keeping import FROM_HISTORY
from unwind_analysis.context.nodes import Nodes
from unwind_analysis.review.decisions import DEFAULT_ORIGIN, Decisions, put, take_verdict_from
from unwind_analysis.review.items import digest_of
from unwind_analysis.review.nodes import Node
from unwind_analysis.saved.additions import DEFAULT_PRIORITY
from unwind_analysis.saved.completing import Data, complete_member
from unwind_analysis.saved.reading import Saved
from unwind_model.gaps import Answer, Gap
from unwind_model.spec import Decision

_VERDICTS: dict[Decision, str] = {"keep": "keep it", "drop": "drop it", "fix-in-rebuild": "change it"}


class Stamper(Decisions):
    """`done` says what has changed, for the user."""

    def __init__(self, catalog: Catalog, saved: Saved, nodes: Nodes) -> None:
        super().__init__(catalog, saved)
        self.done: list[str] = []
        self._known = nodes

    def add_rationale(self, gap: Gap, answer: Answer) -> None:
        """What is said of a file's history is no reason for any one node."""
        said = ". ".join(filter(None, (answer.verdict and _VERDICTS[answer.verdict], answer.text)))
        line = " ".join(f"On {gap.subject or gap.question}: {said} [{answer.stamp}]".split())
        for node in self._nodes_of(gap) if said and (gap.kind not in FROM_HISTORY or answer.priority) else ():
            holder = self._home(node)
            lines = str(holder.get("rationale") or "").rstrip().splitlines()
            if line not in lines:
                put(holder, "rationale", "\n".join([*lines, line]))
                self.done.append(f"Added to the rationale of {node.title}.")

    def contradicted(self, gap: Gap, outcome: Outcome) -> Iterator[Answer]:
        """Yield as answers the verdicts from elsewhere that an outcome would overturn."""
        wanted, seen = _decision(gap, outcome), set()
        for node in self._nodes_of(gap) if wanted else ():
            written = complete_member("", self._home(node))
            verdict, priority = written.get("verdict"), written.get("priority", DEFAULT_PRIORITY)
            if not isinstance(verdict, dict) or verdict.get("gap") == gap.id:
                continue
            decision, stated = verdict.get("decision"), {}
            # A verdict from an answer on another matter says nothing of this one, but for its priority.
            is_on_the_node = "gap" not in verdict or decision == "drop"
            if outcome.priority not in (None, priority) and (is_on_the_node or verdict.get("retags")):
                stated = {"priority": priority}
            elif is_on_the_node and decision != wanted and outcome.verdict not in (None, decision):
                stated = {"verdict": decision}
            source = next((one for one in verdict.get("provenance") or () if isinstance(one, dict)), {})
            origin, day = str(source.get("origin") or DEFAULT_ORIGIN), str(source.get("date") or "")
            stated |= {"role": origin, "origin": origin, "date": day, "text": str(verdict.get("reason", ""))}
            if stated.keys() & {"priority", "verdict"} and (name := digest_of(stated)) not in seen:
                seen.add(name)
                yield Answer.model_validate({"id": name, **stated})

    def decide(self, gap: Gap, outcome: Outcome) -> None:
        """While answers disagree, the nodes are as they were before any of them."""
        wanted = _decision(gap, outcome)
        deciding = [one for one in outcome.answers if one.verdict or one.priority]
        for node in self._nodes_of(gap):
            holder = self._home(node)
            before = _standing(holder)
            if isinstance(verdict := holder.get("verdict"), dict) and verdict.get("gap") == gap.id:
                take_verdict_from(holder, node)
                holder.update(verdict.get("replaces") or {})
            if wanted:
                self._give(holder, node, gap, outcome, deciding)
            if (after := _standing(holder)) != before:
                verdict = f"the verdict {after[1]}" if after[1] else "no verdict"
                self.done.append(f"{node.title} now has the priority {after[0]} and {verdict}.")

    def _give(self, holder: Data, node: Node, gap: Gap, outcome: Outcome, deciding: list[Answer]) -> None:
        priority, earlier = _standing(holder)
        wanted = _decision(gap, outcome)
        is_ruling = any(one.settles for one in deciding)
        if (
            earlier
            and outcome.priority in (None, priority)
            and (wanted == earlier or (wanted == "keep" and not is_ruling))
        ):
            return
        if wanted == "keep" and earlier == "fix-in-rebuild" and not outcome.verdict:
            wanted = "fix-in-rebuild"
        is_retagged = bool(outcome.priority or complete_member("", holder).get("verdict", {}).get("retags"))
        priority = outcome.priority or priority
        if priority == "DONT" and wanted != "drop":
            priority = DEFAULT_PRIORITY
        marks: Data = {"gap": gap.id, "retags": True} if is_retagged else {"gap": gap.id}
        if holder.get("verdict"):
            # A node has room for one verdict. The earlier one returns if this one is disputed.
            marks["replaces"] = {key: holder[key] for key in ("priority", "verdict") if key in holder}
            take_verdict_from(holder, node)
        former = _standing(holder)[0]
        reasons = dict.fromkeys(" ".join(one.text.split()) for one in deciding if one.text)
        verdict: Data = {"decision": wanted, "reason": " ".join(reasons) or f"See {gap.subject}."}
        if priority != former:
            verdict["formerPriority"] = former
            put(holder, "priority", priority)
        stamps = [{"origin": one.stamp, "date": one.date} for one in deciding]
        put(holder, "verdict", verdict | {"provenance": stamps} | marks)

    def _nodes_of(self, gap: Gap) -> list[Node]:
        """A node that is gone from the code and from the saved Spec takes nothing."""
        return [self._by_name[one] for one in gap.nodes if one in self._by_name]

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        found = {name: one for one in self._nodes for name in one.names} | {
            one.id: one for one in self._nodes
        }
        found |= {
            name: found[old]
            for old, name in self._known.current.items()
            if old in found and name not in found
        }
        # An operation that is newer than the saved Spec waits under `setAside` for the next rescan.
        for name, title in self._known.titles.items():
            if name not in found and name.startswith("operation:"):
                found[name] = Node(name, title, frozenset(), (), "operations", {"id": name, "name": title})
        return found


def _decision(gap: Gap, outcome: Outcome) -> Decision | None:
    """Return the verdict on the gap's nodes. To keep one of a node's rules says nothing of its others."""
    if outcome.priority == "DONT":
        return "drop"
    if gap.kind == "dead-endpoint" and outcome.verdict:
        return outcome.verdict
    if outcome.verdict in ("drop", "fix-in-rebuild"):
        return "fix-in-rebuild"
    return "keep" if outcome.priority else None


def _standing(holder: Data) -> tuple[str, str | None]:
    written = complete_member("", holder)
    verdict = written.get("verdict")
    return written.get("priority") or DEFAULT_PRIORITY, verdict.get("decision") if isinstance(
        verdict, dict
    ) else None
