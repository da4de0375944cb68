"""`stateark demo` tells its story through the real product, and touches nothing of the user's."""

import os
import re
import subprocess
import sys

from stateark_core import Store
from support import PATIENCE_SECONDS, require_git, stateark


def answers(output):
    """StateArk's own words, with the wrapped lines joined again."""
    return " ".join(" ".join(re.findall(r"(?m)^ +\| (.*)$", output)).split())


def test_the_demo_tells_the_whole_story_and_leaves_nothing(home, tmp_path):
    require_git()
    scratch = tmp_path / "一時 files"
    scratch.mkdir()
    settings = {"STATEARK_LOCAL_ROOT": tmp_path / "mine", "STATEARK_SYNC_URL": (tmp_path / "mirror").as_uri()}
    output = stateark("demo", cold=True, TMPDIR=scratch, TEMP=scratch, GIT_DIR=tmp_path / "git", **settings).stdout
    story = [
        "Imported into tides v0.2: 2 constraints",
        "Saved tides v0.3",
        '"Use local time"',
        "Unsaved chat",
        "missed the tide. Switch.",
        "this approach was rejected",
        "Review of tides v0.4",
        "1 item retired; reviewed",
        "retired decision: Print times in UTC",
        "Timeline",
        "artifacts/tides.py",
    ]
    assert re.search(".*".join(map(re.escape, story)), answers(output)), output
    assert "Left out" not in output
    assert (list(home.iterdir()), list(tmp_path.rglob("*"))) == ([], [scratch])


def test_without_git_and_the_extras_it_says_what_it_leaves_out_and_can_keep_its_store(tmp_path):
    without_extras = "import sys; sys.modules.update(falcon=None, markdown_it=None)"
    script = f"{without_extras}; from stateark_core.cli.main import main; main()"
    variables = os.environ | dict.fromkeys(["PATH", "TMPDIR", "TEMP"], str(tmp_path))
    output = subprocess.check_output(
        [sys.executable, "-c", script, "demo", "--keep"], env=variables, encoding="utf-8", timeout=PATIENCE_SECONDS
    )
    reasons = re.findall(r"\(Left out: .*?, because (.*?)\.\)", " ".join(output.split()))
    assert reasons == ['the "import" extra is not installed', "git was not found", 'the "http" extra is not installed']
    assert "Differs from the saved copy: tides.py" in answers(output)

    store = Store(re.search(r'stateark open --root "(.*)"', output)[1])
    assert store.verify().ok
    assert list(store.project("tides").get().state.decisions) == ["Print times in local time"]
