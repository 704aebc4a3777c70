"""Every effect by name, and what it is told and returns when it is bound to a period."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from tiewise.actor_oriented.process.choice import EffectKernel, Far, Settings, pairs_of
from tiewise.actor_oriented.process.state import PROBES, Acts
from tiewise.actor_oriented.variables import Group, Variable
from tiewise.arrays import Floats
from tiewise.errors import DataError, FormulaError, TiewiseError, suggestion
from tiewise.formula import Call, Formula, Span, Value, parse
from tiewise.formula.tree import is_call
from tiewise.formula.writer import deparsed, typed
from tiewise.network import Couples
from tiewise.network.conditions import names_in
from tiewise.terms.registry import REGISTRY as TERMS
from tiewise.terms.registry import Definition, Suits

Part = Literal["ties", "behaviour", "rate"]
PATHS = ("FF", "FB", "BF", "BB")
"""Two-paths from the ego, each step forward or backward along a tie, in the order of `Period.paths`."""

_FROM_PSTAR = {
    "edges": "density",
    "mutual": "recip",
    "ttriple": "transTrip",
    "ctriple": "cycle3",
    "nodematch": "sameX",
    "absdiff": "absDiffX or simX",
    "nodeicov": "altX",
    "nodeocov": "egoX",
    "edgecov": "X",
}
_UNDER_OTHER_NAMES = {"outdegree": "density", "degree": "density", "reciprocity": "recip"}
"""What RSiena prints for them."""


@dataclass(frozen=True, eq=False)
class Effect:
    """An effect bound to one period of one group."""

    name: str
    label: str
    kernel: EffectKernel
    """For ties: by alter, the ego's statistic with a tie to it less that without, whichever now holds.
    For a behaviour: the ego's statistic at each of `Choice.levels`. For a rate: the ego's value."""
    statistic: EffectKernel | None = None
    """For ties: each listed tie's part of the ego's statistic, if that is not what `kernel` gives."""
    variable: int = 0
    ints: Sequence[int] = ()
    floats: Sequence[float] | Floats = ()
    pairs: Couples | None = None
    """Pairs that count as near, and that the kernel finds with their `pair_values` in `settings.pairs`."""
    pair_values: Floats | None = None
    far: Far = Far.UNKNOWN
    paths: tuple[str, ...] = ()
    """The two-paths, from `PATHS`, at whose end an alter is near."""
    depends: Literal["ego", "pair", "other ties"] = "other ties"
    """What a tie's part of the statistic depends on, which decides the products that the effect can enter.
    For a behaviour, "ego" says that the statistic is the ego's value times something else."""
    of_actor: bool = False
    """Whether `statistic` gives the ego's whole statistic as `out[0]`."""
    divisor: float = 1.0
    """Of the total, so that a shape which several actors see counts once."""
    acts: Acts = Acts.ALWAYS
    factors: "tuple[Effect, ...]" = ()
    part: Part = "ties"

    def settings(self, actors: int, directed: bool, kept: list[object]) -> Settings:
        """A product holds three addresses for each factor. `kept` keeps what they point to alive."""
        ints = list(self.ints)
        for factor in self.factors:
            inner = factor.settings(actors, directed, kept)
            ints += [factor.kernel.address(), (factor.statistic or factor.kernel).address(), inner.address]
        settings = Settings(variable=self.variable, ints=ints, floats=self.floats)
        if self.pairs is not None:
            settings.pairs = pairs_of(self.pairs, actors + PROBES, directed, self.pair_values)
        kept.append(settings)
        return settings


@dataclass(frozen=True, eq=False)
class EffectContext:
    """What an effect is told when it is bound."""

    group: Group
    wave: int
    """The period's first."""
    behaviour: str | None
    """The one that the formula explains, or None for the ties."""
    span: Span

    @property
    def directed(self) -> bool:
        return self.group.network.directed

    @property
    def actors(self) -> int:
        return len(self.group.members)

    @property
    def outcome(self) -> Variable:
        """The behaviour that the formula explains."""
        return self.group.variable(self.behaviour or "")

    def error(self, message: str) -> FormulaError:
        return self.span.error(message)

    def variable(self, name: str, *, ordered: bool = True) -> Variable:
        """A covariate, or a behaviour as it changes. Text with two values counts as 0 and 1."""
        try:
            variable = self.group.variable(str(name))
        except DataError as problem:
            raise DataError(f"{self.span.text}: {problem}") from None
        if ordered and variable.categories > 2:
            raise self.error(
                f"{name!r} holds {variable.categories} different texts, which have no order. Use sameX for "
                "it, or add an attribute of 0 and 1 for each level, with with_attribute()."
            )
        return variable

    def bind(self, formula: Formula | Call) -> list[Effect]:
        calls = formula.calls if isinstance(formula, Formula) else (formula,)
        return [each for call in calls for each in replace(self, span=call.span)._bind_call(call)]

    def _bind_call(self, call: Call) -> list[Effect]:
        if call.name in ("creation", "endow") and any(
            is_call(each, ":", "*", "+") for each in call.arguments
        ):
            # With no ~ before it, a product or a sum was read as arithmetic.
            call = replace(call, arguments=tuple(parse(typed(each)) for each in call.arguments))
        if call.name == ":":
            call = replace(call, arguments=(call.arguments,))
        if call.name not in EFFECTS:
            raise self.error(f"There is no effect {call.name!r}.{self._advice(call.name)}")
        definition, part = EFFECTS[call.name]
        if call.name in ("creation", "endow") and self.behaviour:
            raise self.error(
                f"{call.name} is for ties only. An effect on a behaviour acts alike on steps up and down."
            )
        if part == "ties" and self.behaviour:
            raise self.error(f"{call.name} is an effect on ties. Move it to the formula for the ties.")
        if part == "behaviour" and not self.behaviour:
            raise self.error(
                f"{call.name} is an effect on a behaviour. Give it as in "
                'behaviour={"alcohol": "linear + quad"}.'
            )
        actual = "directed" if self.directed else "undirected"
        if definition.suits not in ("any", actual):
            advice = f"Use {definition.instead}" if definition.instead else "Leave it out"
            raise self.error(f"{call.name} needs {definition.suits} ties, and these are {actual}. {advice}.")
        if definition.signature.startswith(f"{call.name}(attr"):
            keywords = {key: self._named(value) for key, value in call.keywords.items()}
            call = replace(call, arguments=tuple(map(self._named, call.arguments)), keywords=keywords)
        built: Any = definition.build(self, **definition.arguments(call))
        return [
            replace(each, part=part or each.part) for each in (built if isinstance(built, list) else [built])
        ]

    def _named(self, value: Value) -> Value:
        """An attribute that is computed, as `~log(age)`, is known from here on by that name."""
        if not isinstance(value, Formula) or value.left is not None:
            return value
        tree = value.calls[0].name if value.expression is None else value.expression
        if isinstance(tree, str):
            return str(tree)
        if moving := sorted(names_in(self.group.network, typed(tree)) & set(self.group.behaviours)):
            raise self.error(
                f"{moving[0]!r} changes during a period, and what is computed from it would not follow. Use "
                "it as it stands, or recode it with with_attribute() and model that as the behaviour."
            )
        self.group.expressions[deparsed(tree)] = typed(tree)
        return deparsed(tree)

    def _advice(self, name: str) -> str:
        if name in self.group.network.attributes:
            return f' For the attribute, write {"effFrom" if self.behaviour else "simX"}("{name}").'
        if name in _FROM_PSTAR:
            return f" That is a term of ergm; here write {_FROM_PSTAR[name]}."
        if name in _UNDER_OTHER_NAMES and not self.behaviour:
            return f" Write {_UNDER_OTHER_NAMES[name]}."
        if name in ("rate", "Rate"):
            return " Each period has its basic rate already, so leave it out."
        kind = " That is a term of ergm." if name in TERMS else ""
        return kind + (suggestion(name, EFFECTS) or " See the table of effects in the manual.")


Build = TypeVar("Build", bound=Callable[..., Effect | list[Effect]])
EFFECTS: dict[str, tuple[Definition, Part | None]] = {}


def effect(
    example: str, *, on: Part | None = "ties", suits: Suits = "any", instead: str = ""
) -> Callable[[Build], Build]:
    """Register a function as the effect that `example` calls. It is given an EffectContext first."""

    def register(build: Build) -> Build:
        name = example.partition("(")[0]
        if name in EFFECTS and EFFECTS[name][0].built_in:
            raise TiewiseError(f"There is a built-in effect {name!r} already. Give yours another name.")
        EFFECTS[name] = Definition(name, build, example, suits, instead=instead), on  # type: ignore[arg-type]
        return build

    return register
