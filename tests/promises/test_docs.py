"""The docs cover the product, and their code runs."""

import json
import re
import subprocess
import sys

import pytest

import surface
from stateark_core import Project, Store
from stateark_mcp.tools.table import BUILTIN_TOOLS
from support import REPOSITORY

READMES = [REPOSITORY / "README.md", REPOSITORY / "README.ja.md"]
MANUAL = sorted(REPOSITORY.glob("docs/*.md"))
PAGES = READMES + MANUAL
EXAMPLES = sorted(REPOSITORY.glob("examples/*/README.md"))


def page(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def blocks(path, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page(path))


def in_source(pattern):
    return {match for path in (REPOSITORY / "src").rglob("*.py") for match in re.findall(pattern, page(path))}


def undocumented(names, text):
    assert names
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text))


def run_python(*arguments, folder):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("path", [path for path in PAGES if blocks(path, "python")], ids=lambda path: path.name)
def test_a_page_s_python_runs(path, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(blocks(path, "python")), encoding="utf-8")
    run_python("page.py", folder=tmp_path)


def test_the_japanese_readme_has_the_same_commands_and_code():
    def commands(name):
        lines = [line.partition(" #")[0].strip() for block in blocks(name, "sh") for line in block.splitlines()]
        return lines, re.findall(r"`(stateark [^`]*)`", page(name)), blocks(name, "python")

    assert all(commands("README.md"))
    assert commands("README.ja.md") == commands("README.md")


def test_the_quickstart_runs(tmp_path):
    output = run_python(REPOSITORY / "examples/quickstart.py", folder=tmp_path)
    assert "(noted finding) Two writers lock each other out" in output
    assert "Use SQLite — retired in v0.2: needs concurrent writers" in output


def test_the_savepoint_in_the_docs_is_a_clean_call(serve, shop):
    server = serve()
    server.call("attach_artifact", project_name="shop", name="db/schema.sql", text_content="id integer")
    assert "Warnings" not in server.call("savepoint", **json.loads(blocks("docs/tools.md", "json")[0])).text
    assert shop.read("db/schema.sql").text == "id bigint"


@pytest.mark.parametrize("tool", BUILTIN_TOOLS, ids=lambda tool: tool.name)
def test_every_tool_is_documented_with_its_arguments(tool):
    row = next(line for line in page("docs/tools.md").splitlines() if line.startswith(f"| `{tool.name}` |"))
    described_in = page("docs/tools.md") if tool.name == "attach_artifact" else row
    assert undocumented(tool.schema["properties"], described_in) == []


def test_every_command_and_flag_is_documented():
    text = page("docs/commands.md")
    for path, command in list(surface.commands())[1:]:
        words = path.removeprefix("stateark ")
        rows = [line for line in text.splitlines() if re.search(rf"`{words}[ `]", line)]
        assert rows, words
        own_flags = set(surface.flags(command)) - {"--root", "--env-file", "--json"}
        assert undocumented({words, *own_flags}, "\n".join(rows)) == [], words


def test_every_hook_is_documented():
    assert undocumented(surface.HOOKS, page("docs/plugins.md")) == []


def test_every_warning_is_documented():
    assert undocumented(in_source(r'\bFinding\(\s*"(\w+)"'), page("docs/tools.md")) == []


def test_every_setting_is_documented_and_commented_out_in_the_example():
    settings = in_source(r'"((?:STATEARK|SUPABASE|AWS)_[A-Z0-9_]+|PORT)"')
    assert undocumented(settings, page("docs/settings.md")) == []
    assert set(re.findall(r"(?m)^#(\w+)=", page(".env.example"))) == settings
    assert all(line.startswith("#") for line in page(".env.example").splitlines() if line)


def test_every_public_name_is_documented():
    names = {name for module in surface.PUBLIC_MODULES for name in module.__all__} | {*vars(Store), *vars(Project)}
    text = "".join(page(f"docs/{name}.md") for name in ("api", "plugins", "mcp-plugins", "mirror-reference"))
    assert undocumented({name for name in names if not name.startswith("_")}, text) == []


def links(path):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page(path))


@pytest.mark.parametrize("readme", READMES, ids=lambda path: path.name)
def test_the_readme_leads_to_every_page(readme):
    assert set(MANUAL) - {REPOSITORY / target for target, _ in links(readme)} == set()


@pytest.mark.parametrize("path", PAGES + EXAMPLES, ids=lambda path: path.relative_to(REPOSITORY).as_posix())
def test_every_link_leads_somewhere(path):
    for target, anchor in links(path):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", re.sub(r"(?ms)^```.*?^```", "", page(linked)))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
