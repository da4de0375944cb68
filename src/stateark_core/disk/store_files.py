"""The files at the top of every store, which are written when they are missing."""

_README = """\
# This is a StateArk store

Each folder under `projects/` is one project, and each `v*` folder in it is a complete savepoint.
Everything is an ordinary file: you need no program to read it. The savepoints belong to you.

## To continue a project without StateArk

1. Open `projects/<name>/project.json` and note `latest_version`.
2. Read `state.md` in that version's folder. If it says that it left something out,
   `state.json` has everything.
3. Read `projects/<name>/journal.ndjson` for notes made since.
4. Copy the files you need out of the version's `artifacts/` folder.

## Layout

    inbox/               put files here for a chat to pick up
    .env                 optional settings
    .access-key          the secret in the addresses of `stateark serve http`
    .tokens.json         hashes of bearer tokens, and OAuth clients
    .sync-key            the key of an encrypted mirror, if you keep it here
    links.json           folders on this machine that are tied to projects
    trash/               projects put away with `stateark trash`
    projects/<name>/
      project.json       a list of the versions; rebuilt when it is missing or wrong
      journal.ndjson     notes since the last savepoint, one JSON object a line
      chats/             recorded conversations, one JSON object a line; kept out of git and mirrors
      v0.1/
        state.md         the state, for reading
        state.json       the state, whole
        manifest.json    each file's name, size and SHA-256; "pending" means never handed over
        meta.json        time, parents, warnings, retired and unconfirmed items
        journal.ndjson   the notes that this savepoint took in
        artifacts/       the files
        kept/            replaced bytes, and input that could not be understood

## Do not edit a version in place

An unchanged file may be shared between versions by a hard link, so an edit would reach several.
Copy it out, or use `stateark export`. After an accident, `stateark verify --repair` restores
the saved bytes and keeps the edited ones.
"""

_GITIGNORE = """\
# For a store that is kept in git: keys, and what belongs to one machine.
/.env
/.access-key
/.tokens.json
/.sync-key
/*.key
/links.json
/.options-changed
/.locks/
/inbox/
/*/*/.search-cache*
/*/*/.origins-cache.json
/*/*/.disk-cache
/*/*/.mirror.json
/*/*/.purges-done
/*/*/.staging-*
/*/*/.tmp-*
"""

_GITATTRIBUTES = """\
# Saved files are checked against their hashes, so git must not change a byte of them.
* -text -filter -ident
"""

STORE_FILES = {"README.md": _README, ".gitignore": _GITIGNORE, ".gitattributes": _GITATTRIBUTES}
