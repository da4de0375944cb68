"""Nothing leaves main unseen, whatever several chats read and send.

Every line and item is written once, so the oracle needs no merge of its own. It knows only what each chat's base
held, what the chat named, and who took what off main.
"""

import itertools
import shutil
import tempfile
from dataclasses import dataclass, field

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from reliability.stateful import in_shards, run_machine

from stateark_core import Artifact, ConflictError, Resolution, State, Store

NAMES = st.sampled_from(["a.txt", "b.txt"])
PICKS = st.integers(0, 11)
# What a chat does about a conflict. With None it goes on from its own branch.
CHOICES = st.sampled_from(["theirs", "ours", None])


@dataclass
class Main:
    files: dict
    items: list

    @property
    def things(self):
        return {*self.items, *self.files, *itertools.chain(*self.files.values())}


@dataclass
class Chat:
    base: str
    # What its base holds; what it has in mind, from reading at any moment; main as of its last reply.
    held: Main
    mind: Main
    told: Main
    # Since its work last reached main: what it may take off, must take off, and must put on.
    may_remove: set = field(default_factory=set)
    must_remove: set = field(default_factory=set)
    must_add: set = field(default_factory=set)
    # What others took off main since its last Resume.
    removed_by_others: set = field(default_factory=set)


class Chats(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = tempfile.mkdtemp()
        self.project = Store(self.root, discover=False).project("p")
        self.serial = itertools.count()

    def teardown(self):
        shutil.rmtree(self.root)

    def new(self, kind):
        return f"{kind} {next(self.serial):04}"

    def main(self):
        head = self.project.get()
        files = {entry.name: self.project.read(entry.name).text.splitlines() for entry in head.files}
        return Main(files, list(head.state.decisions))

    def resumed(self):
        return Chat(self.project.resume().savepoint.version, self.main(), self.main(), self.main())

    def chat(self, number):
        return self.chats[number % len(self.chats)]

    @initialize(count=st.integers(2, 4))
    def start(self, count):
        text = "".join(self.new("line") + "\n" for _ in range(5))
        self.project.save(State(decisions=[self.new("item")]), artifacts=[Artifact.text("a.txt", text)])
        self.chats = [self.resumed() for _ in range(count)]

    @rule(who=PICKS, rereads=st.booleans())
    def resume(self, who, rereads):
        files = self.chat(who).mind.files
        chat = self.chats[who % len(self.chats)] = self.resumed()
        chat.mind.files = chat.mind.files if rereads else files

    @rule(who=PICKS)
    def read(self, who):
        mind, main = self.chat(who).mind, self.main()
        mind.files |= main.files
        mind.items = list(dict.fromkeys(mind.items + main.items))

    @rule(who=PICKS, name=NAMES, at=PICKS, cut=st.integers(0, 1), add=st.booleans(), reads=st.booleans(), take=CHOICES)
    def send_whole_file(self, who, name, at, cut, add, reads, take):
        chat = self.chat(who)
        if reads:
            self.read(who)
        lines = list(chat.mind.files.get(name, []))
        at %= len(lines) + 1
        lines[at : at + cut] = written = [self.new("line")] * add
        chat.may_remove |= set(chat.held.files.get(name, [])) - set(lines)
        chat.must_add = (chat.must_add - (set(chat.held.files.get(name, [])) - set(lines))) | set(written)
        chat.held.files[name], chat.mind.files[name] = list(lines), lines
        self.save(chat, take, artifacts=[Artifact.text(name, "".join(line + "\n" for line in lines))])

    @rule(who=PICKS, name=NAMES, at=PICKS, take=CHOICES)
    def edit_line(self, who, name, at, take):
        chat = self.chat(who)
        if lines := chat.mind.files.get(name):
            old, new = lines[at % len(lines)], self.new("line")
            chat.may_remove.add(old)
            chat.must_add.discard(old)
            if old in chat.held.files.get(name, []):
                chat.must_add.add(new)
            for side in (chat.held, chat.mind):
                if name in side.files:
                    side.files[name] = [new if line == old else line for line in side.files[name]]
            self.save(chat, take, artifacts=[Artifact.edit(name, old=old, new=new)])

    @rule(who=PICKS, name=NAMES, take=CHOICES)
    def delete_file(self, who, name, take):
        chat = self.chat(who)
        seen = chat.held.files.pop(name, None)
        seen = chat.told.files.get(name) if seen is None else seen
        if seen is not None:
            chat.may_remove |= {name, *seen}
            chat.must_add -= set(seen)
        self.save(chat, take, delete=[name])

    @rule(who=PICKS, again=st.none() | PICKS, take=CHOICES)
    def add_item(self, who, again, take):
        chat = self.chat(who)
        if again is None or not chat.mind.items:
            chat.must_add.add(item := self.new("item"))
        else:
            item = chat.mind.items[again % len(chat.mind.items)]
        chat.must_remove.discard(item)
        if item not in chat.held.items and item not in chat.removed_by_others:
            chat.held.items.append(item)
        chat.mind.items.append(item)
        self.save(chat, take, add=State(decisions=[item]))

    @rule(who=PICKS, at=PICKS, rewords=st.booleans(), take=CHOICES)
    def retire_or_reword_item(self, who, at, rewords, take):
        chat = self.chat(who)
        if not chat.mind.items:
            return
        old = chat.mind.items[at % len(chat.mind.items)]
        chat.may_remove.add(old)
        chat.must_add.discard(old)
        if old in self.main().items:
            chat.must_remove.add(old)
        chat.held.items = [item for item in chat.held.items if item != old]
        change = {"retire": {old: "No longer"}}
        if rewords:
            new = self.new("item")
            chat.must_add.add(new)
            chat.held.items.append(new)
            chat.mind.items.append(new)
            # A whole list, which leaves out whatever else the chat's base does not hold.
            change["state"] = State(decisions=chat.held.items)
        self.save(chat, take, **change)

    def save(self, chat, take, **change):
        before = self.main()
        result = self.project.save(base=chat.base, **change)
        chat.base, decided = result.next_base, set()
        if names := tuple(conflict.name for conflict in result.conflicts):
            assert self.main() == before
            with pytest.raises(ConflictError) as found:
                self.project.merge(result.savepoint.branch)
            assert found.value.names == names
            if take is None:
                return
            side = self.project.get(result.version)
            sent = (self.project.read(e.name, side.version).text.splitlines() for e in side.files if e.name in names)
            decided = {*names, *itertools.chain(*sent, *(before.files.get(name, []) for name in names))}
            chat.base = self.project.merge(side.branch, [Resolution(name, take) for name in names]).next_base
        self.check(chat, before, self.main(), decided)

    def check(self, chat, before, after, decided):
        """`decided` is what lay in files whose conflict the chat settled by choice."""
        left, came = before.things - after.things, after.things - before.things
        assert left <= chat.may_remove | decided, "Something left main unseen."
        assert chat.must_add <= after.things | decided, "Something that was saved is not on main."
        assert chat.must_remove.isdisjoint(after.things), "A retirement had no effect."
        assert came & chat.removed_by_others <= decided, "Another chat's removal was undone."
        for other in self.chats:
            other.removed_by_others = (other.removed_by_others - came) | (set() if other is chat else left)
        # What it removed too is its own to bring back.
        chat.removed_by_others -= chat.may_remove
        chat.told, chat.may_remove, chat.must_remove, chat.must_add = after, set(), set(), set()


@in_shards
def test_chats_lose_nothing_of_each_other_s_work(shard):
    run_machine(Chats, shard, quick_runs=30, steps=20)
