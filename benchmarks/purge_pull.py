"""How a pull that follows another machine's purge grows with the history."""

import tempfile
import time
from pathlib import Path

from stateark_core import Artifact, Settings, State, Store


def seconds_to_follow_a_purge(versions: int) -> float:
    with tempfile.TemporaryDirectory(prefix="stateark-benchmark-") as scratch:
        variables = {"STATEARK_SYNC_URL": Path(scratch, "mirror").as_uri()}
        one, other = (Store(Settings(Path(scratch, name), variables=variables)) for name in ("one", "other"))
        project = Store(one.root).project("p")
        project.save(State(decisions=["The key is hunter2"]), artifacts=[Artifact.text("key.txt", "hunter2")])
        for number in range(versions - 1):
            project.save(State(current_state=f"Step {number}"))
        one.mirror.push()
        other.mirror.pull()
        one.project("p").purge(text="hunter2")
        one.mirror.wait()
        start = time.perf_counter()
        other.mirror.pull()
        return time.perf_counter() - start


if __name__ == "__main__":
    for count in (50, 100, 200):
        print(f"{count} versions: {seconds_to_follow_a_purge(count):.1f} s")
