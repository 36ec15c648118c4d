"""The commands that the manual shows are run, and what it points to exists."""

import re
import shlex
import shutil
import subprocess

import pytest
from harness import BINARY, BUILD, ROOT, SAMPLE_LOG, write_tree
from served import Server

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHOWN = [
    (page, shlex.split(line.removeprefix("sudo "), comments=True))
    for page in PAGES
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    for line in block.replace("\\\n", " ").splitlines()
    if re.match(r"(sudo )?flopwatch ", line)
]


@pytest.mark.parametrize("words", [words[1:] for _, words in SHOWN], ids=" ".join)
def test_a_shown_command_works(fw, driver, words):
    shutil.copy(SAMPLE_LOG, fw.folder / "gpu-log.csv")
    accounting = (
        "JobID|User|Account|State|Start|End|AllocTRES\n1|ada|physics|FAILED|1772400000|1772409000|gres/gpu=2"
    )
    write_tree(
        fw.folder, {"sacct.txt": accounting, ".config/flopwatch/config.toml": 'agent.state_dir = "state"'}
    )
    for program in ("python", "xdg-open"):
        fw.install_tool(program, "sleep 0.2")
    fw.env["DISPLAY"] = ":0"
    fw("run", "--interval", "20ms", "--", "python", "train.py")
    if words == ["serve"]:
        assert Server(fw).json("jobs")["jobs"]
    elif "sweep" in words:
        # Its user can reach no file here. test_power.py runs it to the end.
        assert "running at 700 W" in fw(*words, env={"SUDO_UID": "65534"}, status=None).stderr
    else:
        fw(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_shown_settings_are_accepted(fw, page):
    for block in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL):
        (fw.folder / "shown.toml").write_text(block)
        fw("--config", "shown.toml", "guide")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_tests_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
        ], (path, anchor)
    tests = "".join(
        path.read_text() for path in (ROOT / "tests").rglob("*") if path.suffix in (".py", ".cpp")
    )
    for name in re.findall(r"`(test_\w+|[A-Z][a-z]\w+\.[A-Z]\w+)`", page.read_text()):
        assert name.replace(".", ", ") in tests


def test_each_command_has_a_man_page_that_renders(fw):
    commands = re.findall(r"^  ([a-z]+) ", fw("--help").stdout, re.MULTILINE)
    for name in ["flopwatch", *(f"flopwatch-{command}" for command in commands)]:
        shown = subprocess.run(
            ["man", "--warnings", "-l", BUILD / f"share/man/man1/{name}.1"], capture_output=True, text=True
        )
        assert "--store" in shown.stdout and shown.stderr == ""


@pytest.mark.parametrize(
    ("line", "offer"), [("flopwatch sus", "suspects"), ("flopwatch usage --so", "--sort")]
)
def test_completions(fw, line, offer):
    share = BUILD / "share"
    words = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}"
    scripts = {
        "bash": f". {share}/bash-completion/completions/flopwatch; {words}; _flopwatch; echo $COMPREPLY",
        "fish": f"source {share}/fish/vendor_completions.d/flopwatch.fish; complete -C '{line}'",
        "zsh": f"words=({line}); CURRENT=$#words; PREFIX=$words[-1]; "
        f"_describe() {{ print -l -- ${{(P)2}} }}; . {share}/zsh/site-functions/_flopwatch",
    }
    for shell, script in scripts.items():
        offers = subprocess.run(
            [shell, "-c", script],
            env={**fw.env, "PATH": f"{BINARY.rpartition('/')[0]}:/usr/bin"},
            capture_output=True,
            text=True,
            check=True,
        )
        assert offer in re.findall(r"^[\w-]+", offers.stdout, re.MULTILINE), shell
