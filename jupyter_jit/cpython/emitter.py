"""A list of instructions under construction, and the idioms that the stubs share."""

from . import versions
from .instructions import NOWHERE, Handler, Instruction, Label
from .program import Program
from .steps import UNBOUND, UNTOUCHED

# Generated code has the original constants, then these, then its probes, and last its Program.
CONSTANTS = (UNBOUND, UNTOUCHED, False, True, globals)
# Likewise, these follow the original names.
NAMES = ("on_entry", "on_repeat", "hit")


class Emitter:
    """Collects the instructions and labels of the code that replaces `program.code`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.instructions: list[Instruction] = []
        self.labels: dict[Label, int] = {}
        # What is emitted takes its position and its exception handler from here.
        self.position = NOWHERE
        self.handler: Handler | None = None

    def emit(self, name: str, arg: int = 0, target: Label = None) -> None:
        self.instructions.append(Instruction(name, arg, target, self.position, self.handler))

    def mark(self, label: Label) -> Label:
        self.labels[label] = len(self.instructions)
        return label

    def imitate(self, step: int) -> None:
        """Makes what follows fail as `step` would: at its position, and into its handler."""
        source = self.program.translation.sources[step]
        self.position, self.handler = source.position, source.handler
        if self.position[0] is None:
            line = self.program.steps[step].line
            self.position = (line, line, None, None)

    def hide(self) -> None:
        """Makes what follows, which cannot fail, invisible to tracers."""
        self.position, self.handler = NOWHERE, None

    def load_constant(self, value: object) -> None:
        self.emit("LOAD_CONST", len(self.program.code.co_consts) + CONSTANTS.index(value))

    def load_probe_attribute(self, probe: int, name: str, as_method: bool = False) -> None:
        code = self.program.code
        self.emit("LOAD_CONST", len(code.co_consts) + len(CONSTANTS) + probe)
        arg = (len(code.co_names) + NAMES.index(name)) << versions.ATTRIBUTE_SHIFT
        if as_method:
            self.emit(versions.LOAD_METHOD, arg | versions.ATTRIBUTE_SHIFT)
        else:
            self.emit("LOAD_ATTR", arg)

    def call(self, count: int) -> None:
        for name in versions.CALL_SEQUENCE:
            self.emit(name, count)

    # None of these jumps checks for signals.

    def skip(self, label: Label) -> None:
        self.emit("JUMP_FORWARD", target=label)

    def skip_if(self, condition: str, label: Label) -> None:
        """Pops a value, and jumps forward if it is TRUE, FALSE or NONE."""
        self.emit(versions.SKIP_IF + condition, target=label)

    def jump_back(self, label: Label) -> None:
        self.emit("JUMP_BACKWARD_NO_INTERRUPT", target=label)

    def pop_if(self, sentinel: object, otherwise: Label) -> None:
        self.emit("COPY", 1)
        self.load_constant(sentinel)
        self.emit("IS_OP", 0)
        self.skip_if("FALSE", otherwise)
        self.emit("POP_TOP")

    def null_if_unbound(self) -> None:
        bound = object()
        self.pop_if(UNBOUND, otherwise=bound)
        self.emit("PUSH_NULL")
        self.mark(bound)
