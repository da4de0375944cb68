"""A day's work on a project, then a Resume. Run it: python examples/quickstart.py"""

import tempfile

from stateark_core import Artifact, State, Store

with tempfile.TemporaryDirectory() as folder:
    shop = Store(folder).project("shop")
    first = shop.save(
        State(
            executive_summary="A web shop",
            current_state="Schema drafted",
            resume_instructions="Build checkout",
            decisions=["Use SQLite"],
        ),
        artifacts=[Artifact.text("db/schema.sql", "create table item(id integer);\n")],
    )
    shop.note("Two writers lock each other out", type="finding")

    # Only what changed is sent. The note is left out on purpose, to show that it is not lost.
    second = shop.save(
        add=State(decisions=["Use Postgres"]),
        retire={"Use SQLite": "needs concurrent writers"},
        artifacts=[Artifact.edit("db/schema.sql", old="integer", new="bigint")],
        base=first.next_base,
    )
    print(second.text)

    tomorrow = Store(folder)
    print(tomorrow.find("shpo").resume().text)
    print(tomorrow.search("Why did we drop SQLite?").text)
