"""Notes the calls that tests make of a function, or tries assay's inputs on it. syntax/calling.ts has the formats."""
import copy
import enum
import functools
import hashlib
import itertools
import json
import os
import re
import signal
import sys
import threading
from _io import FileIO
from time import monotonic

MOST_CALLS = 1000
MOST_IN_A_ROW = 20
MOST_SEEN = 300
MOST_PARTS = 1000
MOST_YIELDED = 50
CALL_SECONDS = 1
FUNCTION_SECONDS = 10
IO_EVENTS = ("socket.", "subprocess.", "shutil.", "sqlite3.", "os.system", "os.exec", "os.fork", "os.kill", "os.remove", "os.rename")
SEQUENCES = {"list": list, "tuple": tuple, "set": set}
NUMERALS = {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}

# `busy` keeps the hook from watching its own calls, and `trying` is true only within the function that is tried.
state = threading.local()


class TooSlow(BaseException):
    pass


class DidIo(BaseException):
    pass


def refuse_io(event, details):
    writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR) and "__pycache__" not in str(details[0])
    if (writes or event.startswith(IO_EVENTS)) and getattr(state, "trying", False):
        raise DidIo()


sys.addaudithook(refuse_io)


def scalar(kind, text=""):
    return {"kind": kind, "text": text}


class Describer:
    """`private` takes in hidden fields too. `consumes` may use up an iterator, which only a result can afford."""

    def __init__(self, private=False, consumes=False):
        self.private, self.consumes, self.parts = private, consumes, 0

    def __call__(self, value, depth=0):
        self.parts += 1
        kind = type(value)
        if self.parts > MOST_PARTS or depth > 12:
            return {"kind": "object", "text": "...", "entries": []}
        if value is None:
            return scalar("null")
        if kind is bool:
            return scalar("boolean", str(value).lower())
        if kind in (int, float):
            return scalar("integer" if kind is int else "float", NUMERALS.get(repr(value), repr(value)))
        if kind in (str, bytes):
            return scalar("string", value) if kind is str else scalar("bytes", value.decode("latin-1"))
        if kind is dict:
            pairs = itertools.islice(value.items(), MOST_PARTS)
            return {"kind": "record", "entries": [[self(key, depth + 1), self(item, depth + 1)] for key, item in pairs]}
        if kind in SEQUENCES.values():
            items = [self(item, depth + 1) for item in itertools.islice(value, MOST_PARTS)]
            return {"kind": kind.__name__, "items": sorted(items, key=json.dumps) if kind is set else items}
        if self.consumes and hasattr(kind, "__next__"):
            return {"kind": "iterator", "items": [self(item, depth + 1) for item in itertools.islice(value, MOST_YIELDED)]}
        return self.describe_object(value, depth)

    def describe_object(self, value, depth):
        kind = type(value)
        if isinstance(value, enum.Enum):
            return {"kind": "object", "text": "%s.%s" % (kind.__name__, value.name), "entries": []}
        if hasattr(value, "__qualname__") or kind is type(sys):
            is_unnamed = self.consumes and not isinstance(value, type)
            return {"kind": "object", "text": "function" if is_unnamed else str(value.__name__), "entries": []}
        slots = [name for base in kind.__mro__ for name in base.__dict__.get("__slots__", ())]
        fields = {name: getattr(value, name) for name in slots if name != "__dict__" and hasattr(value, name)}
        fields.update(getattr(value, "__dict__", {}))
        fields = {name: field for name, field in fields.items() if self.private or not name.startswith("_")}
        for base in (dict, list, tuple, set, frozenset, str, int, float, bytes):
            if isinstance(value, base):
                fields["value"] = (set if base is frozenset else base)(value)
        # With no fields to go by, as for a date, its own words tell its value.
        text = kind.__name__ if fields or kind.__repr__ is object.__repr__ else re.sub(r" at 0x\w+|id='\d+'", "", repr(value))
        # A private field may be renamed.
        entries = [[scalar("string", "" if self.private else name), self(field, depth + 1)] for name, field in fields.items()]
        return {"kind": "object", "text": text, "entries": entries}


def make(value):
    """Raises KeyError for what cannot be made."""
    kind = value["kind"]
    if kind == "record":
        return {make(key): make(item) for key, item in value["entries"]}
    if "items" in value:
        return SEQUENCES[kind](make(item) for item in value["items"])
    makers = {"string": str, "integer": int, "float": float, "bytes": lambda text: text.encode("latin-1")}
    return {**makers, "boolean": "true".__eq__, "null": lambda _: None}[kind](value["text"])


def too_slow(*_):
    raise TooSlow()


class Watch:
    def __init__(self, number, receivers, folder):
        self.number, self.receivers, self.folder = number, receivers, folder
        self.calls, self.seen, self.seconds, self.plan = 0, set(), 0, None
        self.last, self.in_a_row = [], 0
        if os.path.exists(folder + "/plan.json"):
            with FileIO(folder + "/plan.json") as file:
                self.plan = json.loads(file.readall())

    def wrap(self, function):
        self.function = function

        @functools.wraps(function)
        def watched(*args, **named):
            if not getattr(state, "busy", False) and self.is_worth_a_look([*args, *named.values()]):
                state.busy, tracer = True, sys.gettrace()
                # A coverage tool would make this many times slower.
                sys.settrace(None)
                try:
                    self.notice(args, named)
                except Exception:
                    pass  # A call that cannot be described is left alone.
                finally:
                    state.busy = False
                    sys.settrace(tracer)
            return function(*args, **named)

        return watched

    def is_worth_a_look(self, given):
        """A benchmark makes one call over and over, which must leave room for the calls of later tests."""
        is_same = list(map(id, given)) == list(map(id, self.last))
        self.last, self.in_a_row = given, self.in_a_row + 1 if is_same else 0
        if self.in_a_row > MOST_IN_A_ROW:
            return False
        self.calls += 1
        return self.calls <= MOST_CALLS and len(self.seen) < MOST_SEEN

    def write(self, line):
        with FileIO("%s/%d.jsonl" % (self.folder, os.getpid()), "a") as file:
            file.write((json.dumps(line) + "\n").encode())

    def notice(self, args, named):
        described = json.dumps([self.number, Describer(private=True)([args, named])])
        key = hashlib.sha256(described.encode()).hexdigest()[:16]
        if key in self.seen:
            return
        self.seen.add(key)
        if self.plan is None:
            given = [{"value": Describer()(value)} for value in args[self.receivers :]]
            given += [{"name": name, "value": Describer()(value)} for name, value in named.items()]
            receiver = {"receiver": Describer()(args[0])} if self.receivers else {}
            self.write({"key": key, "of": self.number, "input": given, **receiver})
        # Only the main thread can stop a call that never ends.
        elif key in self.plan and threading.current_thread() is threading.main_thread():
            # The first process to come here answers for all.
            FileIO("%s/%s.taken" % (self.folder, key), "x").close()
            usual = signal.signal(signal.SIGALRM, too_slow)
            try:
                self.try_all(self.plan[key], args, named)
            finally:
                signal.signal(signal.SIGALRM, usual)

    def try_all(self, inputs, args, named):
        for number, given in inputs:
            if self.seconds > FUNCTION_SECONDS:
                return
            started = monotonic()
            try:
                first, second = [self.answer(given, args, named) for _ in range(2)]
                self.write({"to": number, **(first if first == second else {})})
            except TooSlow:
                pass
            except DidIo:
                return self.write({"to": number, "didIo": True})
            self.seconds += monotonic() - started

    def answer(self, given, live_args, live_named):
        # An argument may be a part of the receiver or of another, and stays so.
        copies = {}
        args, named = [copy.deepcopy(receiver, copies) for receiver in live_args[: self.receivers]], {}
        made = []
        for argument in given:
            name = argument.get("name")
            try:
                value = make(argument["value"])
                made.append(value)
            except KeyError:
                value = copy.deepcopy(live_named[name] if name else live_args[len(args)], copies)
            named.update({name: value}) if name else args.append(value)
        state.trying = True
        signal.setitimer(signal.ITIMER_REAL, CALL_SECONDS)
        try:
            result = self.function(*args, **named)
            if self.function.__name__ == "__init__":
                result = args[0]
            return {"result": Describer(consumes=True)(result), "input": [Describer()(value) for value in made]}
        except (Exception, SystemExit) as error:
            return {"error": "%s: %s" % (type(error).__name__, str(error)[:200])}
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            state.trying = False
