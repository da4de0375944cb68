"""Find the files that prose names, and tell them from products, domains and method calls."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from stateark_core.language.scripts import HAN, HIRAGANA, KATAKANA, UNSPACED, regex
from stateark_core.model.text import normalized


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DOCUMENT_EXTENSIONS = _words("""
    pdf doc docx xls xlsx xlsm ppt pptx odt ods odp rtf epub hwp hwpx csv tsv txt md png jpg jpeg gif svg webp
    heic avif tif tiff bmp ico psd mp3 mp4 m4a wav flac ogg mov mkv avi webm zip 7z rar drawio fig dwg dxf stl
""")
# These are also common attribute and method names, so the word before the dot decides.
_ATTRIBUTE_EXTENSIONS = _words("""
    json log env map lock key sql html xml csv yaml toml go c h m r db config conf cfg patch diff bin dat zip
    pickle parquet css properties service template plist pdf svg sqlite spec wasm jar tar
""")
_EXTENSIONS = (
    _DOCUMENT_EXTENSIONS
    | _ATTRIBUTE_EXTENSIONS
    | _words("""
    py pyi pyx ipynb js mjs cjs jsx ts mts cts tsx vue svelte astro rs rb erb php java kt kts scala swift
    dart cs csproj sln fs vb vbs cpp cc cxx hpp hh mm lua pl pm ex exs erl hs ml clj cljs elm zig nim jl rmd
    qmd sol sh bash zsh fish ps1 psm1 bat cmd asm ino cu glsl hlsl wgsl gd tscn f90 vhd sv htm xhtml scss
    sass less jsonl ndjson jsonc json5 geojson yml ini tf tfvars tfstate hcl nix proto graphql gql prisma
    avsc avro xsd xsl xaml gradle cmake mk bazel bzl gemspec podspec mdx markdown rst adoc tex bib sty typ
    mmd puml j2 jinja jinja2 hbs ejs pug twig liquid tmpl tpl jsp cshtml razor po pot srt vtt ics eml
    sqlite3 duckdb pkl npy npz h5 hdf5 pt pth onnx safetensors gguf ckpt joblib rds dta sav gz tgz bz2 xz
    zst whl apk aab ipa dmg exe msi dll dylib deb rpm iso pem crt csr p12 pfx jks ttf otf woff woff2 gltf
    glb fbx gcode scad kicad_sch kicad_pcb shp gpx kml bak dockerfile storyboard xcconfig pbxproj
    entitlements webmanifest bicep har pub stp
""")
)
_WHOLE_NAMES = _words("""
    go.mod go.sum go.work manifest.in requirements.in configure.ac makefile.am py.typed bun.lockb
""")
_BARE_NAMES = _words("""
    Dockerfile Containerfile Makefile GNUmakefile Gemfile Rakefile Procfile Jenkinsfile Vagrantfile Pipfile
    Podfile Brewfile Caddyfile Justfile justfile Fastfile Tiltfile Snakefile Doxyfile CODEOWNERS LICENSE
""")
_DOTFILE = (
    r"\.(?:env(?:\.[\w.-]+)?|\w+(?:rc|ignore)|[a-z]+-versions?|git(?:attributes|modules|keep|config)"
    r"|editorconfig|htaccess|htpasswd|(?:bash_|z)?profile|zshenv|flake8|clang-\w+|DS_Store|nojekyll|mailmap"
    r"|rspec|pgpass)"
)
# ".test.ts" and ".tar.gz" name a kind of file.
_INNER_EXTENSIONS = _words("d test spec tar min module stories config")
_RECEIVERS = _words("""
    self this cls res resp req request r ctx console logger logging math np numpy torch tf pd df os sys
    process window document array arr items list obj object promise rxjs lodash _ $ express flask args opts
    options props event e item mutex threading asyncio axios requests mock unittest http django spark
    pyspark meta encoding java lxml sqlalchemy psycopg bun deno c z vm
""")
_JS_PRODUCTS = _words("""
    node next nuxt vue react angular ember backbone express nest three d3 chart p5 moment day alpine solid
    svelte preact knockout meteor electron gatsby pixi babylon anime highlight video pdf fabric paper leaflet
    plotly tensorflow transformers passport auth nextauth discord ethers web3 socket reveal mermaid marked
    cytoscape hls howler tone matter popper swiper sortable fuse lunr decimal big math sql ml5 tesseract
""")
# In lower case these are as likely to be somebody's own module.
_ALSO_MODULES = _words("auth chart video pdf socket math sql day paper highlight swiper")
_COMPONENTS = _words("""
    app index main home header footer button login logout signup register layout navbar nav sidebar modal card
    form list table dashboard profile settings user users product cart checkout search menu page utils config
    server client api routes router store game player todo about contact admin input item post order gruntfile
    gulpfile code script test helpers constants context map calendar timer board editor model view dialog
""")
_NOT_FILES = _words("""
    docs.rs bun.sh deno.sh esm.sh brew.sh ohmyz.sh astral.sh helm.sh surge.sh rustup.rs tokio.rs serde.rs
    actix.rs rocket.rs yew.rs pnpm.sh cursor.sh obsidian.md web.py discord.py llama.cpp whisper.cpp
    normalize.css animate.css
""")
_HOST_ENDINGS = _words("com org net io dev app co jp cn kr de fr uk ru edu gov ai me info xyz cloud sh rs")
_SOURCE_FOLDERS = _words(". .. ~ src lib app docs tests test scripts config assets data templates public")

_PATH = r"A-Za-z0-9_\u00c0-\u024f\u0370-\u052f\u1e00-\u1eff./\\@+~$*\[\]{}-"
_RUN = rf"(?:[A-Z]:(?=\\)|(?<=/)\(\w+\)(?=/)|[{_PATH}])++"
_RUN_BACKWARDS = rf"(?:[{_PATH}]|(?<=/)\)\w+\((?=/)|(?<=\\):[A-Z])*+"
_GLUE = rf"[{UNSPACED}０-９]|）\."
_DOT = r"\.(?:[A-Za-z]|7z)"
_DOT_OR_BARE_NAME = _DOT + "|file|LICENSE|CODEOWNERS"
_URL = rf"(?:://|\bwww\.|\bmailto:|\bgit@)[^\s、。，）」)>\"']*?(?=[\s、。，）」)>\"']|(?<![/=_-])[{HIRAGANA}{HAN}]|$)"
# Kana between kanji end a name, unless they are the tail of a verb stem: 打ち合わせ, 見積もり.
_JAPANESE_BREAK = (
    rf"(?<![{HIRAGANA}])(?!(?:[ちりみきぎびしけせいめえげれおご]|わせ|もり|らせ|まり)(?![{HIRAGANA}]))"
    rf"[{HIRAGANA}]++(?=[^{HIRAGANA}])(?<![はをにでとがのへや][おご])"
    rf"|(?<![{HIRAGANA}])(?:には|では|から|[はをにでとがの])(?=[{HIRAGANA}]{{2,}}+[^{HAN}{KATAKANA}]*$"
    rf"|[おご][{HAN}])|及び"
)
_CHINESE_BREAK = (
    r"[见見在是的和与與及了到为為于於把将將从從至或给由]|参考|查看|打开|生成|修改|更新|使用|读取|写入|存入|导出"
    r"|导入|创建|删除|上传|阅读|包括|整理成|放入|参阅|参照|包含|完成|提交|编写|输出|下载|添加|新增|编辑|检查|运行|执行|保存"
)
_INSIDE_A_WORD = r"(?<=[a-z0-9_-])[a-z0-9_]|(?<=/)"
# An absolute path, or one from the home folder, a variable or a parent folder, is nothing to hand over.
_OUTSIDE_THE_PROJECT = r"[/\\~$]|[A-Za-z]:|\.\.[/\\]"
_LONGEST_NAME = 300
_LOOK_BACK = 80


def missing_files(text: str, known: Collection[str]) -> list[str]:
    """The mentioned files that are not among the `known` relative paths."""
    text = normalized("NFC", text)
    mentions = [(name, end) for name, end in _mentions(text) if not regex(_OUTSIDE_THE_PROJECT).match(name)]
    if not mentions:
        return []
    names = {name for name, _ in mentions}
    paths = _KnownPaths(known, {_fold(name)[-2:] for name in names})
    unmatched = {name for name in names if not paths.include(name)}
    return list(dict.fromkeys(name for name, end in mentions if name in unmatched and not paths.end_at(text, end)))


def _fold(path: str) -> str:
    return normalized("NFKC", path).casefold().replace("\\", "/")


def _suffixes(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.partition("/")[2]


class _KnownPaths:
    """The known paths, less those whose last letters rule out every mention."""

    def __init__(self, known: Collection[str], endings: set[str]) -> None:
        self._paths = {path.removeprefix("./") for path in map(_fold, known) if path[-2:] in endings}
        self._suffixes = {suffix for path in self._paths for suffix in _suffixes(path)}
        self._irregular = set(filter(regex(r"[^a-z0-9_./-]").search, self._suffixes))
        self._lengths = sorted(set(map(len, self._irregular)))

    def include(self, name: str) -> bool:
        name = _fold(name).removeprefix("./")
        return name in self._suffixes or not self._paths.isdisjoint(_suffixes(name))

    def end_at(self, text: str, end: int) -> bool:
        """Whether a known name ends here whose start prose does not show, as it has spaces or kanji."""
        if not self._lengths:
            return False
        before = _fold(text[max(0, end - self._lengths[-1] - 1) : end])
        starts = (len(before) - length for length in self._lengths if length <= len(before))
        return any(
            before[start:] in self._irregular and not regex(_INSIDE_A_WORD).match(before, start) for start in starts
        )


def _mentions(text: str) -> Iterator[tuple[str, int]]:
    """Each mention, with the offset of its end."""
    if "://" in text or "www." in text or "@" in text:
        text = regex(_URL).sub(lambda url: " " * len(url[0]), text)
    done = 0
    # A pattern that starts with one literal is searched for several times faster.
    has_bare_name = any(name in text for name in _BARE_NAMES)
    for anchor in regex(_DOT_OR_BARE_NAME if has_bare_name else _DOT).finditer(text):
        if anchor.start() < done:
            continue
        before = text[max(done, anchor.start() - _LONGEST_NAME) : anchor.start()]
        lead = regex(_RUN_BACKWARDS).match(before[::-1])
        run = regex(_RUN).match(text, anchor.start() - (lead.end() if lead else 0))
        if not run:
            continue
        floor, done = done, run.end()
        if len(run[0]) <= _LONGEST_NAME:
            yield from _mentions_in_run(text, run.start(), run.end(), floor)


def _mentions_in_run(text: str, start: int, end: int, floor: int) -> Iterator[tuple[str, int]]:
    end = start + len(text[start:end].rstrip(".*]}-/\\_~+"))
    if start > floor and not text[start - 1].isascii() and regex(_GLUE).match(text, start - 1):
        start = _start_in_unspaced_prose(text, start, end, floor)
    elif text[start - 1 : start] == ">" and text[start] == ".":
        return  # <name>.json is a pattern
    name = _without_markup(text[start:end], text[end : end + 1])
    if _is_code_or_route(text, end - len(name), end):
        return
    offset = end - len(name)
    for part in _alternatives(name):
        if _is_file(part):
            yield _with_quoted_words(text, part, end), offset + name.find(part) + len(part)


def _without_markup(name: str, following: str) -> str:
    if name.startswith("_") and following == "_":
        name = name.lstrip("_")
    if name.count("[") > name.count("]"):
        name = name.partition("[")[2]
    if following == "*":
        name = name.lstrip("*")
    return name.rpartition("...")[2] if "..." in name and "[..." not in name else name.lstrip("-")


def _start_in_unspaced_prose(text: str, start: int, end: int, floor: int) -> int:
    """Where a name starts whose Latin part, `text[start:end]`, follows Japanese, Chinese or Korean."""
    latin = text[start:end]
    if not regex(r"[._/\\\d-]|[vV]\d|[A-Z]\.[a-z]{3}").match(latin) or regex(_DOTFILE).fullmatch(latin):
        return start
    if latin[0] == "." and (latin[1:2] in "./" or regex(r"\.[\w-]+/|\.(?!tar\.)[\w-]{4,}\.").match(latin)):
        return start
    before = text[max(floor, start - _LOOK_BACK) : start]
    glued = regex(f"(?:）[^（）]+（|[{UNSPACED}０-９{_PATH}])*").match(before[::-1])
    stem = before[len(before) - (glued.end() if glued else 0) :]
    if before[: -len(stem)].endswith(("「", "『", "《", "“", "`")) and text[end : end + 1] in "」』》”`":
        return start - len(stem)
    if regex(f"(?:[^{HIRAGANA}]|^)(?:[はをにでとがのへやも]|には|では|から|[っし]た|する)$").search(stem):
        return start
    is_japanese = regex(f"[{HIRAGANA}{KATAKANA}]").search(text, max(0, start - _LOOK_BACK), end + 20)
    breaks = regex(_JAPANESE_BREAK if is_japanese else _CHINESE_BREAK).finditer(stem)
    return start - len(stem) + max((found.end() for found in breaks), default=0)


def _is_code_or_route(text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 7) : start]
    if before.endswith(("GET ", "POST ", "PUT ", "await ")):
        return True
    if before.endswith(")") and text[start : start + 1] == ".":
        return True
    extension = text[start:end].rpartition(".")[2]
    return extension in _ATTRIBUTE_EXTENSIONS and bool(regex(r"\((?:[ -~]{0,80}\)|['\"{])").match(text, end))


def _alternatives(name: str) -> list[str]:
    """Split "a.py/b.py" and "Node.js/Express"; drop a URL that lacks its scheme."""
    if "/" not in name:
        return [name]
    segments = name.split("/")
    host, _, ending = segments[0].rpartition(".")
    if segments[0] in _NOT_FILES or (host.strip(".") and ending in _HOST_ENDINGS - _EXTENSIONS):
        return []
    first_extension = ending if host.strip(".") else ""
    if first_extension in _EXTENSIONS or segments[0] in _BARE_NAMES:
        return segments
    if segments[0][:1].isupper() and segments[-1].lower().removesuffix(".js") in _JS_PRODUCTS:
        return []
    return [name]


@lru_cache(maxsize=1024)
def _is_file(path: str) -> bool:
    folder, _, name = path.replace("\\", "/").rpartition("/")
    if regex(r"[*{}]|^\$\w*$").search(path):
        return False
    if name in _BARE_NAMES or name.lower() in _WHOLE_NAMES or regex(_DOTFILE).fullmatch(name):
        return True
    stem, _, extension = name.rpartition(".")
    if stem in _BARE_NAMES:
        return extension.islower()
    if not stem or (stem[0] == "." and stem[1:] in _INNER_EXTENSIONS):
        return False
    if extension in ("example", "sample", "dist", "local", "orig", "j2"):
        return stem.rpartition(".")[2] in _EXTENSIONS - {"config", "env"}
    if extension.lower() not in _EXTENSIONS or (extension.istitle() and extension not in ("R", "Rmd")):
        return bool(folder) and folder.partition("/")[0] in _SOURCE_FOLDERS and _looks_like_suffix(extension)
    return bool(folder) or not _is_look_alike(stem, extension.lower())


def _looks_like_suffix(extension: str) -> bool:
    return len(extension) <= 5 and extension.isalpha() and extension.islower()


def _is_look_alike(stem: str, extension: str) -> bool:
    """Whether a name with a file's extension is a product, a host, an abbreviation or an attribute."""
    lower = stem.lower()
    labels = lower.split(".")
    if f"{labels[-1]}.{extension}" in _NOT_FILES or regex(r"@(?!\dx)").search(stem, 1):
        return True
    if extension == "js":
        if lower in _JS_PRODUCTS:
            return stem != lower or lower not in _ALSO_MODULES
        return bool(regex(r"[A-Z][a-z]+\d?|[A-Z]+\d?").fullmatch(stem)) and lower not in _COMPONENTS
    if len(extension) == 1 and regex(r"\d*[a-z]|[\d.]+|[a-z](?:\.[a-z])+").fullmatch(lower):
        return True  # 9 a.m., section 4.c
    if extension in _ATTRIBUTE_EXTENSIONS:
        if extension in ("map", "key", "config", "env", "service", "template", "spec", "patch", "diff"):
            return not _is_plain_file_stem(labels, extension)
        return labels[0] in _RECEIVERS or labels[0] in ("com", "org", "import")
    is_country = extension in ("sh", "rs", "pl", "cc", "pt", "ml")
    return is_country and len(labels) > 1 and labels[0] in ("docs", "api")


def _is_plain_file_stem(labels: list[str], extension: str) -> bool:
    """For extensions that are attributes more often than not, only the usual file names count."""
    if labels[0] in _RECEIVERS or labels[0] == "import":
        return False
    if extension == "map":
        return labels[-1] in ("js", "css")
    if extension == "config":
        return labels[0] in ("web", "nuget", "packages")
    if extension == "key":
        return labels[0] in ("server", "client", "private", "public", "master", "tls", "ssl", "ca")
    return len(labels) == 1


def _with_quoted_words(text: str, name: str, end: int) -> str:
    """Widen a document's name to its quotation marks: "Annual Report 2024.pdf"."""
    if text[end : end + 1] not in ('"', "”", "」") or name.rpartition(".")[2] not in _DOCUMENT_EXTENSIONS:
        return name
    quoted = regex(r'["“「]((?:[\w&()-]+ ){1,4})$').search(text, max(0, end - _LOOK_BACK), end - len(name))
    return quoted[1] + name if quoted else name
