"""Other tools' notes become state where a heading or a category says what they are, and are never guessed at."""

import json
import re

import pytest

from stateark_core import InvalidInputError
from support import symlink


def items(result):
    return [(item.field, str(item)) for item in result.items if item.field != "resume_instructions"]


def unread(result):
    asked = [item.text for item in result.items if item.text.startswith("Read what an import could not sort")]
    return asked[0].partition(": ")[2].partition(". Save")[0].replace("imported/work/", "") if asked else None


@pytest.mark.parametrize(
    ("heading", "field"),
    [
        ("Key Technical Decisions", "decisions"),
        ("2. 📌 REQUIREMENTS:", "requirements"),
        ("**Coding conventions**", "constraints"),
        ("Assumptions", "assumptions"),
        ("Gotchas", "validated_findings"),
        ("Rejected approaches", "rejected_approaches"),
        ("Open questions", "open_questions"),
        ("ＴＯＤＯ", "next_steps"),
        ("【決定事項】", "decisions"),
        ("技術的な制約", "constraints"),
        ("次のステップ", "next_steps"),
    ],
)
def test_a_plain_heading_gives_its_list(imported, heading, field):
    result = imported({"AGENTS.md": f"## {heading}\n\n- one thing\n"})
    assert (items(result), unread(result)) == ([(field, "one thing")], None)


@pytest.mark.parametrize(
    "heading", ["Open decisions", "Old rules", "Architecture overview", "Never", "Notes", "未決定"]
)
def test_any_other_heading_is_left_to_the_model(imported, heading):
    result = imported({"GEMINI.md": f"## Rules\n- Be kind\n## {heading}\n\n- one thing\n"})
    assert (items(result), unread(result)) == ([("constraints", "Be kind")], f"GEMINI.md ({heading})")


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Rules\nNever do these:\n- push to main\n", ["Never do these: push to main"]),
        ("## Rules\n### Forbidden\n- push to main\n", ["Forbidden: push to main"]),
        ("## Rules\n- Never\n  - push\n  - merge\n", ["Never: push; merge"]),
        ("# App\n## Old client\n### Rules\n- Use jQuery\n", ["Old client: Use jQuery"]),
        ("## Decisions\n### Use SQLite\nIt is small.\n- and quick\n", ["Use SQLite: It is small. and quick"]),
        ("## Constraints\nIt must run offline.\n", ["It must run offline."]),
        ("**Constraints:**\n- Offline\n", ["Offline"]),
        ("## Rules\n- Lint *.py and *.js, not __init__.py <!-- x -->\n", ["Lint *.py and *.js, not __init__.py"]),
        ("## Rules\n- Put `<!-- more -->` after the lead\n", ["Put `<!-- more -->` after the lead"]),
        ("## Rules\nNever do any of these.\n### Git\n- push to main\n", []),
        ("## Rules\nNever do this:\n\nPush to main.\n", []),
        ("## Rejected\n- **Mongo**: no joins\n- Redis — 高い\n", ["Mongo — no joins", "Redis — 高い"]),
        ("## Rules\n- None\n- ~~Use tabs~~\n## TODO\n- [x] a\n- [ ] b\n", ["b"]),
        ("## TODO\n- [x] Checkout\n  - [ ] Apple Pay\n", ["[x] Checkout: [ ] Apple Pay"]),
        ("## TODO\n- Complete the form\n- Use a fixed seed\n", ["Complete the form", "Use a fixed seed"]),
        ("## 次のステップ\n１．返金\n2）領収書\n", ["返金", "領収書"]),
        ("## Decisions\n\\[2025-03-02 10:00\\] - Use Stripe\n", ["Use Stripe"]),
        ("```\n## Rules\n- in code\n```\n<!--\n## Rules\n- in a comment\n-->\n", []),
        ("## Rules\n- Run this:\n  ```\n  make\n  ```\n- Be kind\n\n---\n- a footer\n", ["Be kind"]),
    ],
)
def test_an_item_keeps_the_words_around_it_that_decide_its_meaning(imported, markdown, expected):
    assert [text for _, text in items(imported({"CLAUDE.md": markdown}))] == expected


@pytest.mark.parametrize("heading", ["Next steps", "Known issues", "Open questions"])
@pytest.mark.parametrize(
    "over",
    ["- ✅ Tax", "- Tax (FIXED in 1.2)", "- Tax - done", "- 税（解決済み）", "### Completed\n- Tax", "### 完了\n- 税"],
)
def test_what_may_be_over_is_left_to_the_model(imported, heading, over):
    result = imported({"CLAUDE.md": f"## {heading}\n- Refunds\n{over}\n"})
    assert ([text for _, text in items(result)], unread(result)) == (["Refunds"], f"CLAUDE.md ({heading})")


SAVED_OTHER_WAYS = {
    "a BOM and CRLF": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "stars": lambda text: re.sub(r"(?m)^[-*] ", "+ ", text),
    "numbers": lambda text: re.sub(r"(?m)^[-*] ", "1. ", text),
    "dots": lambda text: re.sub(r"(?m)^[-*] ", "•\t", text),
    "Japanese dots": lambda text: re.sub(r"(?m)^[-*] ", "・", text),
    "wide spaces": lambda text: text.replace("# ", "#\u3000"),
    "capitals": lambda text: re.sub(r"(?m)^## .*", lambda line: line[0].upper(), text),
    "underlined": lambda text: re.sub(r"(?m)^## (.*)", r"\1\n-----", text),
    "a title": lambda text: f"# Exported notes\n\n{text}",
    "a line of text": lambda text: f"Exported notes\n\n{text}",
}


@pytest.mark.parametrize("way", SAVED_OTHER_WAYS)
def test_sources_saved_another_way_give_the_same_items_and_dates(store, repository, way):
    def dated(name):
        result = store.import_path(repository, name=name)
        held = store.project(name).items()
        return [(each.item, each.date) for each in held if each.item.field != "resume_instructions"], result.retired

    clean = dated("clean")
    for path in repository.rglob("*.md"):
        changed = SAVED_OTHER_WAYS[way](path.read_text(encoding="utf-8"))
        path.write_bytes(changed if isinstance(changed, bytes) else changed.encode())
    assert dated("other") == clean


def test_a_file_that_is_not_utf8_costs_only_itself_and_says_why(imported):
    result = imported({"CLAUDE.md": "## 制約\n- 日本語\n".encode("cp932"), "AGENTS.md": "## Rules\n- Be kind\n"})
    assert items(result) == [("constraints", "Be kind")]
    assert result.problems == ("CLAUDE.md: It is not UTF-8. Save it as UTF-8, and import it again.",)
    with pytest.raises(InvalidInputError, match="not UTF-8"):
        imported({}, "CLAUDE.md")


def test_included_files_come_along_once_and_only_from_inside_the_folder(imported, tmp_path):
    (tmp_path / "diary.md").write_text("## Rules\n- private\n", encoding="utf-8")
    files = {
        "CLAUDE.md": "@AGENTS.md\n",
        "AGENTS.md": "@docs/api.md\n@../diary.md\n@CLAUDE.md\n## Rules\n- Be kind\n",
        "docs/api.md": "# The API\n## Overview\nREST\n## Rules\n- Version it\n",
        "CLAUDE.local.md": "## Rules\n- mine\n",
    }
    result = imported(files)
    assert items(result) == [("constraints", "Be kind"), ("constraints", "The API: Version it")]
    assert unread(result) == "docs/api.md (Overview)"
    assert len(result.files) == 3
    assert "diary.md: It lies outside" in result.problems[0]
    assert items(imported({}, "CLAUDE.local.md")) == [("constraints", "mine")]


def test_a_link_is_followed_only_within_the_folder(imported, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "secret").write_text("key", encoding="utf-8")
    symlink(tmp_path / "work/CLAUDE.md", "AGENTS.md")
    symlink(tmp_path / "work/GEMINI.md", tmp_path / "secret")
    assert imported({"AGENTS.md": "## Rules\n- Be kind\n"}).files == ("imported/work/AGENTS.md",)


def test_rules_say_where_they_apply(imported):
    result = imported(
        {
            ".cursorrules": "You are an expert.\n\n## Conventions\n- Short functions\n",
            ".cursor/rules/all.mdc": "---\nglobs: *.py\nalwaysApply: true\n---\n- Write tests\n",
            ".cursor/rules/manual.mdc": "---\ndescription: Releases\nglobs:\nalwaysApply: false\n---\n- Tag it\n",
            ".cursor/rules/ts.mdc": "---\nglobs: *.ts\nalwaysApply: false\n---\n# Avoid\n- any\n",
            ".claude/rules/api.md": '---\npaths:\n  - "api/**"\n  - "rpc/**"\n---\n- Validate input\n',
        }
    )
    assert [text for _, text in items(result)] == [
        "You are an expert.",
        "Short functions",
        "Write tests",
        "For `*.ts`: Avoid: any",
        "For `api/**, rpc/**`: Validate input",
    ]
    assert unread(result) == ".cursor/rules/manual.mdc"


@pytest.mark.parametrize("path", [".", "memory"])
def test_claude_codes_memory_folder(imported, store, path):
    files = {
        "memory/MEMORY.md": "- [Mocks](mocks.md) — testing\n- [Ann](ann.md)\n",
        "memory/mocks.md": "---\ntype: feedback\nmodified: 2025-04-01T12:00:00\n---\nDo not mock the database.\n",
        "memory/tabs.md": "---\nname: tabs\nmetadata:\n  type: feedback\n  modified: 2025-04-01\n---\nUse tabs.\n",
        "memory/ann.md": "---\ntype: user\n---\nAnn is new to Django.\n",
    }
    result = imported(files, path)
    assert items(result) == [("constraints", "Do not mock the database."), ("constraints", "Use tabs.")]
    assert unread(result).endswith("memory/ann.md")
    assert store.project("shop").items()[-1].date == "2025-04-01"


def test_a_memory_bank_gives_its_texts_and_leaves_its_log_lines(imported, store):
    result = imported(
        {
            "Memory-Bank/01-projectbrief.md": "# Brief\n## Overview\nA shop.\n## Core Requirements\n- Sell mugs\n",
            "Memory-Bank/activeContext.md": "# Active Context\n## Current Focus\n- Checkout\n- Tax\n## Next Steps\n"
            "* Add VAT\n[2025-03-01 10:00:00] - Initialised the memory bank\n",
            "Memory-Bank/progress.md": "# Progress\n## Current Status\nHalf done.\n",
            "Memory-Bank/techContext.md": "# Tech\n## Overview\nDjango.\n",
            "Memory-Bank/decisionLog.md": "# Decision Log\n## Decision\n*\n[2025-03-02 10:00:00] - Use Stripe\n"
            "## Rationale\n* It is known\n",
        }
    )
    assert items(result) == [
        ("executive_summary", "A shop."),
        ("requirements", "Sell mugs"),
        ("current_state", "- Checkout\n- Tax"),
        ("next_steps", "Add VAT"),
        ("decisions", "Use Stripe"),
    ]
    assert re.findall(r"(\w+)\.md", unread(result)) == ["activeContext", "progress", "decisionLog", "techContext"]
    assert "Use Stripe (2025-03-02 v0.1)" in store.resume("shop").text


def test_a_serena_memory_goes_by_its_name(imported):
    files = {
        ".serena/memories/project_overview.md": "A shop.\n",
        ".serena/memories/auth/decisions.md": "- Use passkeys\n",
        ".serena/memories/suggested_commands.md": "- make\n",
        ".serena/memories/memory_maintenance.md": "## Rules\n- boilerplate\n",
    }
    result = imported(files, ".serena")
    assert items(result) == [("executive_summary", "A shop."), ("decisions", "auth: Use passkeys")]
    assert (unread(result), len(result.files)) == ("imported/.serena/memories/suggested_commands.md", 3)


def test_basic_memory_goes_by_category(imported, store):
    note = (
        "---\ntitle: Storage\ntype: note\npermalink: storage\ncreated: 2024-06-01\n---\n# Storage\n## Observations\n"
        "- [decision] Use SQLite #db\n- [Fact] It locks\n- [idea] Try Turso\n- [ ] a box\n"
        "## Relations\n- depends_on [[Hosting]]\n"
    )
    result = imported({"notes/storage.md": note, "notes/readme.md": "# Hello\n- [a link](x)\n"})
    assert items(result) == [("decisions", "Storage: Use SQLite #db"), ("validated_findings", "Storage: It locks")]
    assert unread(result) == "notes/storage.md (Observations)"
    assert store.project("shop").items()[-1].date == "2024-06-01"


def lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)


def test_the_memory_servers_file_gives_findings_and_a_broken_line_costs_itself(imported):
    content = lines(
        {"type": "entity", "name": "Shop", "entityType": "project", "observations": ["uses SQLite"]},
        '{"type": "entity", "na',
        {"type": "entity", "entityType": "person", "observations": ["x"]},
        {"type": "relation", "from": "Ann", "to": "Shop", "relationType": "works_on"},
    )
    result = imported({"graph.json": content}, "graph.json")
    assert items(result) == [("validated_findings", "Shop: uses SQLite"), ("validated_findings", "Ann works on Shop")]
    assert result.problems == (
        "graph.json, line 2: Left out, because it is not valid JSON.",
        "graph.json, line 3: Left out, because it has no 'name'.",
    )


def test_beads_give_steps_by_priority_and_closing_one_retires_it(imported, store):
    def issue(number, title, **more):
        return {"id": f"bd-{number}", "title": title, "status": "open", "issue_type": "task", "priority": 2} | more

    rest = [
        issue(2, "Fix tax", priority=0, status="in_progress", created_at="2025-01-05T12:00:00.123456789Z"),
        issue(3, "Old", status="closed"),
        issue(4, "Later", status="deferred"),
        issue(5, "Use Stripe", issue_type="decision", status="closed", description="It is known."),
        {"_type": "memory", "key": "k", "value": "CI is slow"},
    ]
    assert items(imported({".beads/issues.jsonl": lines(issue(1, "Ship"), *rest)})) == [
        ("next_steps", "Fix tax (bd-2)"),
        ("validated_findings", "CI is slow"),
        ("next_steps", "Ship (bd-1)"),
        ("decisions", "Use Stripe: It is known. (bd-5)"),
    ]
    again = imported({".beads/issues.jsonl": lines(issue(1, "Ship", status="closed", close_reason="Done"), *rest)})
    assert [(each.item, each.reason) for each in again.retired] == [("Ship (bd-1)", "closed in beads: Done")]
    assert store.project("shop").get().state.next_steps == ("Fix tax (bd-2)",)


def test_beads_of_unclear_standing_are_left_to_the_model(imported):
    dropped = {"id": "bd-1", "title": "Kafka", "issue_type": "decision", "status": "closed", "close_reason": "No need"}
    result = imported({".beads/issues.jsonl": lines(dropped, {"id": "bd-2", "title": "Tax", "status": "review"})})
    assert (items(result), unread(result)) == ([], ".beads/issues.jsonl (decision bd-1, review issues)")
